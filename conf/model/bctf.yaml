# @package _global_
# kgx train dataset=kinships model=bctf
# Bayesian clustered tensor factorization (Sutskever et al., 2009).
about:
  tasks: [clustering]
model:
  name: bctf
