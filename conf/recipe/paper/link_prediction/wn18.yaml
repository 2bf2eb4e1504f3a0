# kgx train dataset=wn18 model=rotate recipe=paper
model:
  dim: 500
train:
  margin: 12.0
  temperature: 0.5
  negatives: 1024
  lr: 1e-4
  batch_size: 512
  max_steps: 80000
