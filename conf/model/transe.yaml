# @package _global_
# kgx train model=transe
# Translation, under the L1 distance (Bordes et al., 2013).
model:
  name: transe
