# kgx train model=rotate
model:
  init_scale: 0.1
