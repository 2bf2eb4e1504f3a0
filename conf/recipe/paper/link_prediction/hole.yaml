# kgx train dataset=fb15k model=hole recipe=paper
# Its settings for WN18; those for FB15K are not known.
model:
  dim: 150
  init_range: 0.1
train:
  loss: margin
  frequency_weights: false
  sampler: uniform
  negatives: 1
  schedule: constant
  max_steps: null
  margin: 0.2
  optimizer: adagrad
  lr: 0.1
  epochs: 500
