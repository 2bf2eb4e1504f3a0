# kgx train dataset=fb15k model=distmult recipe=paper
# RotatE's code starts bilinear models within ±(γ + 2)/dim, where γ is 500 on FB15K and 200 elsewhere.
model:
  dim: 2000
  init_range: 0.251
train:
  temperature: 1.0
  regularizer: l3
  penalty: 2e-6
  lr: 1e-3
