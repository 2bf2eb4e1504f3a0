# kgx train dataset=wn18 model=distmult recipe=paper
model:
  dim: 1000
  init_range: 0.202
train:
  penalty: 1e-5
