# kgx train dataset=fb13 model=transg
# Its false triples have tails of the right kind, so most negatives have too.
model:
  dim: 64
train:
  loss: softplus
  frequency_weights: false
  sampler: bernoulli
  batch_size: 2048
  margin: 4.0
  negatives: 8
  typed_negatives: 0.8
  relative_lr: 0.1
  epochs: 16
