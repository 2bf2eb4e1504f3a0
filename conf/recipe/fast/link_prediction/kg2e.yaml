# kgx train model=kg2e
model:
  dim: 128
  min_variance: 0.01
  max_variance: 1.0
  init_scale: 0.3
train:
  self_negatives: 0.0
  lr: 0.003
