# kgx train model=transr
model:
  dim: 64
train:
  negatives: 16
  shared_negatives: false
  relative_lr: 0.03
