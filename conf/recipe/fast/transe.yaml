# kgx train model=transe
model:
  init_scale: 0.3
