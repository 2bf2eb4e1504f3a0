# kgx train dataset=wn18 model=complex recipe=paper
model:
  dim: 500
  init_range: 0.404
train:
  penalty: 1e-5
