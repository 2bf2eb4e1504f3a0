# kgx train dataset=wn18rr model=complex recipe=paper
model:
  dim: 500
  init_range: 0.404
train:
  penalty: 5e-6
  lr: 2e-3
