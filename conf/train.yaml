# What every model starts from. `auto` values follow from the graph; docs/settings.md explains each key.
train:
  loss: self_adversarial
  margin: 9.0
  temperature: 1.0
  frequency_weights: false
  regularizer: null
  penalty: 0.0

  sampler: uniform
  negatives: auto
  shared_negatives: false
  backward_negatives: null
  self_negatives: 0.0

  optimizer: adam
  optimizer_args: {}
  lr: auto
  relative_lr: 0.02
  schedule: constant
  decay_start: 0.5
  warmup: 0.0

  batch_size: auto
  epochs: auto
  max_steps: null

  metric: mrr
  validate_every: auto
  validate_sample: 3000
  patience: 10
  checkpoint_seconds: 5
  tensorboard: false
