# kgx train dataset=fb13 model=kg2e
model:
  dim: 64
  min_variance: 0.1
  max_variance: 0.2
train:
  margin: 2.0
  lr: 0.02
