# kgx train dataset=wn18rr model=complex
train:
  penalty: 0.08
  self_negatives: 0.7
  lr: 0.4
  epochs: 50
