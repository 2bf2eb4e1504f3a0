# @package _global_
# kgx train model=transh
# Translation within a relation's hyperplane (Wang et al., 2014).
about:
  like: transe
model:
  name: transh
