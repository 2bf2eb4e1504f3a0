# kgx train dataset=wn18rr model=mtranse
model:
  dim: 384
train:
  margin: 5.0
  negatives: 32
  shared_negatives: false
  relative_lr: 0.05
  decay_start: 0.5
  batch_size: 512
  epochs: 80
