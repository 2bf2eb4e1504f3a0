# @package _global_
# kgx train dataset=kinships model=irm
# The infinite relational model (Kemp et al., 2006).
about:
  tasks: [clustering]
model:
  name: irm
train:
  epochs: 100
