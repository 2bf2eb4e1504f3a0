# kgx train dataset=fb15k model=simple recipe=paper
model:
  dim: 200
  init_range: 0.1
train:
  loss: softplus
  frequency_weights: false
  sampler: uniform
  negatives: 10
  schedule: constant
  max_steps: null
  optimizer: adagrad
  lr: 0.05
  epochs: 500
