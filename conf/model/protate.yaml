# @package _global_
model:
  name: protate
  dim: auto
  reciprocal: false
