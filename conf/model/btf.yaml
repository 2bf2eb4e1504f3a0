# @package _global_
# kgx train dataset=kinships model=btf
# BCTF with a single cluster.
about:
  tasks: [clustering]
model:
  name: btf
