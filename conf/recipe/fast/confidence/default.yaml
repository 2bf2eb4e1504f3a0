# kgx train dataset=cn15k model=transe
model:
  dim: 128
train:
  loss: squared_error
  frequency_weights: false
  relation_prediction: 0.0
  negatives: 10
  shared_negatives: false
  backward_negatives: null
  self_negatives: 0.0
  reverse_negatives: 0.0
  frequent_negatives: 0.8
  importance: 0.0
