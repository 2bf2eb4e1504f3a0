# @package _global_
# kgx train model=rescal
# A full bilinear form (Nickel et al., 2011).
about:
  like: complex
model:
  name: rescal
