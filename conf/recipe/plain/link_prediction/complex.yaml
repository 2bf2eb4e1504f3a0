# kgx train model=complex recipe=plain
model:
  init_range: 0.1
train:
  lr: 0.003 # a bilinear model's scale does not follow the margin
