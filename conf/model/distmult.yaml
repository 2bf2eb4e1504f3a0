# @package _global_
model:
  name: distmult
  dim: auto
  reciprocal: false
