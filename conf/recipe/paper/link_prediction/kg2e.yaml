# kgx train dataset=fb15k model=kg2e recipe=paper
# Its rate is the published one times the batch, since that loss is a sum and this one a mean.
model:
  dim: 50
  min_variance: 0.05
  max_variance: 5.0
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
  lr: 2.48
  batch_size: 2480
