# kgx train dataset=fb13 model=transg recipe=paper
model:
  dim: 400
train:
  margin: 3.0
  lr: 0.2
  batch_size: 100
