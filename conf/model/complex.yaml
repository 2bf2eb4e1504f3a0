# @package _global_
# kgx train model=complex
# DistMult over the complex numbers (Trouillon et al., 2016).
model:
  name: complex
