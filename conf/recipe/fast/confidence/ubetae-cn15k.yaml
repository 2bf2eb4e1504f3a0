# kgx train dataset=cn15k model=ubetae
train:
  batch_size: 2048
  epochs: 10
