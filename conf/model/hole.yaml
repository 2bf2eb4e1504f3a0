# @package _global_
# kgx train model=hole
# Circular correlation (Nickel et al., 2016).
about:
  like: complex
model:
  name: hole
