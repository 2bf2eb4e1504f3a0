# kgx train dataset=fb15k model=transr recipe=paper
# Its rate is the published one times the batch, since that loss is a sum and this one a mean.
model:
  dim: 50
train:
  loss: margin
  frequency_weights: false
  sampler: bernoulli
  negatives: 1
  schedule: constant
  max_steps: null
  optimizer: sgd
  epochs: 500
  margin: 1.0
  lr: 4.8
  batch_size: 4800
