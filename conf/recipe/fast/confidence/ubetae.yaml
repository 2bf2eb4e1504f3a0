# kgx train dataset=cn15k model=ubetae
model:
  dim: 64
  dropout: 0.25
  init_range: 0.01
train:
  negatives: 6
  negative_weight: 1.2
  regularizer: n2
  head_negatives: 2
  penalty: 0.0005
  lr: 0.02
