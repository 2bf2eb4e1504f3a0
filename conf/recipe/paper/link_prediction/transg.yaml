# kgx train dataset=fb15k model=transg recipe=paper
# Its rate is the published one times the batch, since that loss is a sum and this one a mean.
model:
  dim: 400
  concentration: 0.1
train:
  loss: margin
  frequency_weights: false
  sampler: bernoulli
  negatives: 1
  schedule: constant
  max_steps: null
  optimizer: sgd
  epochs: 2000
  margin: 3.0
  lr: 0.15
  batch_size: 100
