# @package _global_
# kgx train model=distmult
# A diagonal bilinear form (Yang et al., 2015).
model:
  name: distmult
