# @package _global_
# kgx train model=simple
# Canonical factors, both ways (Kazemi and Poole, 2018).
about:
  like: complex
model:
  name: simple
