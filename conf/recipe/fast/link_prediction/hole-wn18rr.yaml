# kgx train dataset=wn18rr model=hole
train:
  lr: 0.18
