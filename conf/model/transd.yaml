# @package _global_
# kgx train model=transd
# Translation after a map that entity and relation build (Ji et al., 2015).
about:
  like: transe
model:
  name: transd
