# kgx train model=kg2e
# Variances that may range widely let rare entities explain away their facts.
model:
  dim: 128
  min_variance: 0.02
  max_variance: auto
  init_scale: 0.3
train:
  self_negatives: 0.0
  lr: 0.015
