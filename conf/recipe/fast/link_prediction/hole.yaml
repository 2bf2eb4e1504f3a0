# kgx train model=hole
train:
  regularizer: n2
  penalty: 0.01
  lr: 0.1
