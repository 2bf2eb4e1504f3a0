# kgx train dataset=fb15k model=transh recipe=paper
# Its rate is the published one times the batch, since that loss is a sum and this one a mean.
model:
  dim: 100
  norm: 2
train:
  loss: margin
  frequency_weights: false
  sampler: bernoulli
  negatives: 1
  schedule: constant
  max_steps: null
  optimizer: sgd
  epochs: 500
  margin: 0.25
  lr: 24.0
  batch_size: 4800
