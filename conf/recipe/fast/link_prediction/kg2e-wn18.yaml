# kgx train dataset=wn18 model=kg2e
model:
  dim: 128
train:
  epochs: 30
