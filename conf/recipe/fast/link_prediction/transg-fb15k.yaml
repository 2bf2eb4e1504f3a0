# kgx train dataset=fb15k model=transg
model:
  dim: 400
train:
  margin: 16.0
  frequency_weights: false
  negatives: 256
  decay_start: 0.1
  epochs: 18
