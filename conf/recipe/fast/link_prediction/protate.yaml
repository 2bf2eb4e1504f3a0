# kgx train model=protate
model:
  init_scale: 0.05
  modulus: 1.5
train:
  relative_lr: 0.02 # its sine repeats after (margin + 2)/dim, far sooner than the mirror does
