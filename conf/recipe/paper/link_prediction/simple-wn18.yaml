# kgx train dataset=wn18 model=simple recipe=paper
train:
  negatives: 1
  lr: 0.1
