# kgx train dataset=cn15k
model:
  reciprocal: true
  dropout: 0.05
train:
  loss: cross_entropy
  regularizer: n3
  penalty: 0.05
  negatives: 512
  shared_negatives: true
  self_negatives: 0.05
  frequent_negatives: 0.0
  optimizer: adagrad
  lr: 0.3
  bfloat16: true
  validate_every: 10
