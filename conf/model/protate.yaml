# @package _global_
# kgx train model=protate
# RotatE with phases alone (Sun et al., 2019).
model:
  name: protate
