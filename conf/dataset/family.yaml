# kgx train dataset=family
# Synthetic family trees, generated from a seed.
name: family
task: link_prediction
synthetic:
  families: 60
  seed: 0
