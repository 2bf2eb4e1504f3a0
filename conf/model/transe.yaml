# @package _global_
model:
  name: transe
  dim: auto
  reciprocal: false
