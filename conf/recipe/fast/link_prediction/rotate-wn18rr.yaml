# kgx train dataset=wn18rr model=rotate
model:
  dim: 512
train:
  margin: 4.5
  temperature: 1.5
  negatives: 32
  shared_negatives: false
  self_negatives: 0.12
  relative_lr: 0.11
  decay_start: 0.2
  batch_size: 512
  epochs: 50
