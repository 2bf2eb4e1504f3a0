# kgx train dataset=wn11 model=transr
train:
  negatives: 4
  relative_lr: 0.15
