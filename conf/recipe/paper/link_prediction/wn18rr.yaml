# kgx train dataset=wn18rr model=rotate recipe=paper
model:
  dim: 500
train:
  margin: 6.0
  temperature: 0.5
  negatives: 1024
  lr: 5e-5
  batch_size: 512
  max_steps: 80000
