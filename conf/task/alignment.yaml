# @package _global_
# kgx train dataset=dbp15k-zh-en
# Find the entities that two graphs have in common.
task: alignment
about:
  model: softmatch
  evaluator: closed

model:
  names: true
  attributes: true

train:
  iterations: 0 # rounds of self-training

  # For a model that is trained by gradient, as dgat_lp is.
  epochs: 20
  batch_size: 4000
  negatives: 10
  margin: 0.8
  lr: 0.005
