# @package _global_
# kgx train model=transr
# Translation in a relation's own space (Lin et al., 2015).
about:
  like: transe
model:
  name: transr
