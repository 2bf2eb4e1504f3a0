# @package _global_
model:
  name: complex
  dim: auto
  reciprocal: false
