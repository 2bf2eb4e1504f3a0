# kgx train dataset=cn15k model=rotate
train:
  epochs: 12
