# kgx train dataset=cn15k model=transe
train:
  epochs: 12
