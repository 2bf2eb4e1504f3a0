# kgx train dataset=family
# Synthetic family trees, generated from a seed.
name: family
synthetic:
  families: 60
  seed: 0
