# @package _global_
# kgx train model=transg
# A growing mixture of translations (Xiao et al., 2016).
about:
  like: transe
model:
  name: transg
