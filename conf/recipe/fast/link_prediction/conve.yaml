# kgx train model=conve
model:
  dim: 200
  dropout: 0.2
train:
  loss: cross_entropy
  frequency_weights: false
  shared_negatives: true
  typed_negatives: 0.0
  backward_negatives: null
  optimizer: adam
  lr: 0.003
