# kgx train dataset=fb15k model=rotate
model:
  dim: 384
train:
  margin: 18.0
  temperature: 0.5
  frequency_weights: false
  negatives: 256
  decay_start: 0.1
  epochs: 18
