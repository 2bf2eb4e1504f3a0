# @package _global_
# kgx train model=mtranse
# Translation in mirror space (Ge, Fan and Yu).
model:
  name: mtranse
