# @package _global_
# kgx train dataset=cn15k model=ukge
# DistMult under a confidence head (Chen et al., 2019).
about:
  tasks: [confidence]
model:
  name: ukge
  head: rect
