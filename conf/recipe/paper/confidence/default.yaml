# kgx train dataset=cn15k model=ubetae recipe=paper
# A point of the UBetaE paper's grid (grid=ubetae-paper), which names no winner. Negatives are uniform, as there.
model:
  dim: 256
train:
  loss: squared_error
  frequency_weights: false
  regularizer: null
  penalty: 0.0
  negatives: 10
  head_negatives: 10
  optimizer: torch.optim.Adam
  lr: 0.001
  schedule: constant
  batch_size: 1024
  epochs: 100
  max_steps: null
  patience: 10
