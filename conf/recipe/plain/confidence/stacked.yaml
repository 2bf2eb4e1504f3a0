# kgx train dataset=cn15k model=stacked recipe=plain
train:
  loss: self_adversarial
  lr: 0.003
