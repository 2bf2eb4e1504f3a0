# @package _global_
# kgx train dataset=dbp15k-zh-en model=lightea
# Three-view label propagation and sparse Sinkhorn (Mao et al., 2022).
about:
  tasks: [alignment]
model:
  name: lightea
  attributes: false
train:
  iterations: 2
