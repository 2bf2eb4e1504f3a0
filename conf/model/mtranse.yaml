# @package _global_
model:
  name: mtranse
  dim: auto
  reciprocal: false
