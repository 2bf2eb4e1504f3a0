# kgx train dataset=fb15k-237 model=complex recipe=paper
model:
  dim: 1000
  init_range: 0.202
train:
  penalty: 1e-5
