# @package _global_
# kgx train dataset=wn18rr
# Rank the entities that could complete a fact.
task: link_prediction
about:
  model: mtranse # a dense graph gets linked
  evaluator: ranking

model:
  dim: auto
  target: null
  reciprocal: false
  dropout: 0.0

# `auto` values follow from the graph; docs/settings.md explains each key.
train:
  loss: self_adversarial
  margin: 9.0
  temperature: 1.0
  frequency_weights: false
  regularizer: null
  penalty: 0.0
  relation_prediction: 0.0

  sampler: uniform
  negatives: auto
  shared_negatives: false
  backward_negatives: null
  self_negatives: 0.0
  reverse_negatives: 0.0
  frequent_negatives: 0.0
  typed_negatives: 0.0
  importance: 0.0

  bfloat16: false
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

  warm_start: null
  refit: false

  validate_every: auto
  validate_sample: 3000
  patience: 10
