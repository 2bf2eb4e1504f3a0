# @package _global_
# kgx train model=rotate
# Rotation of complex coordinates (Sun et al., 2019).
model:
  name: rotate
