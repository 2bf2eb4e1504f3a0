# kgx train model=transe
model:
  init_scale: 0.3
train:
  self_negatives: 0.0 # its symmetric relations must collapse, and fighting that costs the others
