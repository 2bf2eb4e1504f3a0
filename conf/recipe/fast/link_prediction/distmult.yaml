# kgx train model=distmult
model:
  reciprocal: true
train:
  loss: cross_entropy
  frequency_weights: false
  regularizer: n3
  penalty: auto
  relation_prediction: auto
  shared_negatives: true
  typed_negatives: 0.0
  frequent_negatives: auto
  importance: auto
  backward_negatives: null # a matrix product has no use for sparse gradients
  self_negatives: 0.05
  reverse_negatives: 1.0
  optimizer: adagrad
  lr: 0.15
  decay_start: 0.2
  bfloat16: true
