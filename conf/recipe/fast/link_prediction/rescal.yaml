# kgx train model=rescal
model:
  dim: 128
train:
  regularizer: dura
  penalty: 0.03
  lr: 0.1
