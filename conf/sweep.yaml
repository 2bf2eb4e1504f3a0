# kgx sweep model.dim=64,128
#
# What a sweep adds to the settings of its runs.
defaults:
  - launcher: local
  - search: grid
