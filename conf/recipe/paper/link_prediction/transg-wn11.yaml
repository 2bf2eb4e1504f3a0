# kgx train dataset=wn11 model=transg recipe=paper
model:
  dim: 50
train:
  margin: 6.0
  lr: 0.1
  batch_size: 100
