# @package _global_
# kgx train dataset=en-fr-15k model=dgat_lp
# Dynamic attention over attributes, label propagation and Sinkhorn.
about:
  tasks: [alignment]
model:
  name: dgat_lp
