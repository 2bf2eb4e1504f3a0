# kgx train dataset=cn15k model=ukge
train:
  epochs: 12
