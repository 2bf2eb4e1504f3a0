# @package _global_
# kgx train dataset=kinships model=map
# The point estimate of BCTF's factors.
about:
  tasks: [clustering]
model:
  name: map
train:
  epochs: 100
