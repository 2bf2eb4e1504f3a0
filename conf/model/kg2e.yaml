# @package _global_
# kgx train model=kg2e
# Gaussians, by KL divergence or expected likelihood (He et al., 2015).
model:
  name: kg2e
