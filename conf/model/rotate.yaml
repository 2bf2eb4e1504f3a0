# @package _global_
model:
  name: rotate
  dim: auto
  reciprocal: false
