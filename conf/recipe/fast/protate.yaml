# kgx train model=protate
model:
  init_scale: 0.05
train:
  relative_lr: 0.02 # its sine repeats after (margin + 2)/dim, far sooner than the mirror does
