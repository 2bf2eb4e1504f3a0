# kgx sweep model.dim=64,128
# Every combination, trained in full.
name: grid
