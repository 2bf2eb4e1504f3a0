# kgx train recipe=fast
train:
  margin: 8.0
  frequency_weights: true
  shared_negatives: auto
  backward_negatives: auto
  self_negatives: 0.15
  optimizer: row_rmsprop
  relative_lr: 0.06
  schedule: linear
  decay_start: 0.3
