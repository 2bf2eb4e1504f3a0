# @package _global_
# kgx train recipe=fast
recipe: fast
train:
  frequency_weights: true
  shared_negatives: true
  backward_negatives: 16
  self_negatives: 0.05
  optimizer: row_rmsprop
  schedule: linear
