# kgx train model=rescal
model:
  dim: 128
train:
  regularizer: dura
  penalty: 0.03
  relation_prediction: 0.0
  lr: 0.1
