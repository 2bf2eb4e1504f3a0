# kgx train model=complex
model:
  reciprocal: true
train:
  loss: cross_entropy
  frequency_weights: false
  regularizer: n3
  penalty: 0.03
  shared_negatives: true
  backward_negatives: null # a matrix product has no use for sparse gradients
  self_negatives: 0.05
  optimizer: adagrad
  lr: 0.3
  bfloat16: true
