# @package _global_
# kgx train model=conve
# Convolution over the head and the relation (Dettmers et al., 2018).
model:
  name: conve
  reciprocal: true
