# kgx train dataset=wn18rr model=rotate
model:
  dim: 256
train:
  margin: 5.0
  negatives: 48
  shared_negatives: false
  relative_lr: 0.07
  decay_start: 0.5
  batch_size: 512
  epochs: 60
