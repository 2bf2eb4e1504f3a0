# @package _global_
# kgx train model=mtransd
# TransD in mirror space.
model:
  name: mtransd
