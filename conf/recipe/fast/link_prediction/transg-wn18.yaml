# kgx train dataset=wn18 model=transg
model:
  dim: 128
train:
  epochs: 30
