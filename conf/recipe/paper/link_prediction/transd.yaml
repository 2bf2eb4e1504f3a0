# kgx train dataset=fb15k model=transd recipe=paper
model:
  dim: 50
  norm: 2
train:
  loss: margin
  frequency_weights: false
  sampler: bernoulli
  negatives: 1
  schedule: constant
  max_steps: null
  margin: 1.0
  optimizer: torch.optim.Adadelta
  lr: 1.0
  batch_size: 200
  epochs: 1000
