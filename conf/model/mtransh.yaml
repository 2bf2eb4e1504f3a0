# @package _global_
# kgx train model=mtransh
# TransH in mirror space.
model:
  name: mtransh
