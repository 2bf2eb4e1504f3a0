# kgx train dataset=fb15k model=mtranse
model:
  dim: 800
train:
  margin: 24.0
  temperature: 0.5
  frequency_weights: false
  negatives: 512
  shared_negatives: true
  self_negatives: 0.05
  relative_lr: 0.035
  decay_start: 0.1
  batch_size: 1024
  epochs: 24
