# kgx train dataset=wn18 model=kg2e recipe=paper
model:
  dim: 50
  min_variance: 0.03
  max_variance: 3.0
train:
  margin: 4.0
  lr: 0.2
  batch_size: 20
