# @package _global_
# kgx train dataset=cn15k model=ubetae
# Beta distributions, compared by KL divergence (Xu et al., 2022).
about:
  tasks: [confidence]
model:
  name: ubetae
  reciprocal: true
