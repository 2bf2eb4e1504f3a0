name: family
about: Synthetic family trees, generated from a seed
synthetic:
  families: 60
  seed: 0
