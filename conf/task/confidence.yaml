# @package _global_
# kgx train dataset=cn15k
# Predict how certain a fact is, from facts that carry a confidence.
defaults:
  - link_prediction
  - _self_

task: confidence
about:
  model: stacked
  evaluator: confidence
  extends: link_prediction # its recipes come first, so every link-prediction model brings its own

model:
  head: logi
  dropout: 0.1

train:
  loss: squared_error
  negatives: 10
  negative_weight: 1.0
  head_negatives: 1
  soft_logic: false
  soft_logic_weight: 0.2

  semi_supervised: false
  teachers: 3
  passes: 4
  pool_size: 10
  pool_keep: 0.6
  pool_samples: 2
  pool_weight: 1.0
