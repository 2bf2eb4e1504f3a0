# @package _global_
# kgx train dataset=cn15k model=stacked
# ComplEx, whose score a small network joins with the graph's counts.
about:
  tasks: [confidence]
model:
  name: stacked
  head: stacked
