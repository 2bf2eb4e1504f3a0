# kgx train dataset=wn18 model=transh recipe=paper
model:
  dim: 50
train:
  margin: 1.0
  lr: 48.0
  batch_size: 4800
