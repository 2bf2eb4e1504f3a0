# @package _global_
# kgx train dataset=animals
# Predict a tensor's cells with their uncertainty, and cluster its entities and relations.
task: clustering
about:
  model: bctf
  evaluator: cells

train:
  world: auto # closed, open or given
  negatives: 2 # false cells for each fact of an open world
  epochs: auto # sweeps: 600, or 100 in an open world
  max_steps: null
  chains: 1
  samples: 100 # kept from each chain, at most
  refit: false
