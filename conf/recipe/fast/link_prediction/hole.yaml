# kgx train model=hole
train:
  lr: 0.07 # which moves its spectrum as far as ComplEx's rate moves ComplEx
