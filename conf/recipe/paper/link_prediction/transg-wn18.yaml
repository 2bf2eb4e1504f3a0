# kgx train dataset=wn18 model=transg recipe=paper
model:
  dim: 100
  concentration: 0.05
train:
  margin: 2.5
  lr: 0.1
  batch_size: 100
