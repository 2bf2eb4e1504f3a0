# kgx train dataset=wn18rr model=distmult recipe=paper
model:
  dim: 1000
  init_range: 0.202
train:
  penalty: 5e-6
  lr: 2e-3
