# kgx train dataset=fb15k model=conve recipe=paper
# A softmax stands in for its smoothed binary loss.
model:
  dim: 200
  dropout: 0.2
train:
  loss: cross_entropy
  frequency_weights: false
  negatives: all
  lr: 0.001
  schedule: constant
  batch_size: 128
  epochs: 1000
  max_steps: null
  patience: 10
