# kgx train dataset=fb15k model=transe
model:
  dim: 512
train:
  margin: 18.0
  frequency_weights: false
  negatives: 256
  decay_start: 0.1
  epochs: 18
