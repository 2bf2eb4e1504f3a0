# kgx train dataset=wn18 model=transr recipe=paper
model:
  dim: 50
train:
  margin: 4.0
  lr: 1.44
  batch_size: 1440
