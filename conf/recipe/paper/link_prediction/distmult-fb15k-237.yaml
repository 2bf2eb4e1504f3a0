# kgx train dataset=fb15k-237 model=distmult recipe=paper
model:
  dim: 2000
  init_range: 0.101
train:
  penalty: 1e-5
