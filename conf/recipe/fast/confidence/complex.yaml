# kgx train dataset=cn15k model=complex
model:
  reciprocal: false
  dropout: 0.3
train:
  negative_weight: 0.4
  regularizer: n3
  penalty: 0.02
  optimizer: adagrad
  lr: 0.2
  decay_start: 0.3
