# kgx train dataset=cn15k model=ubetae
train:
  batch_size: 2048
  epochs: 10
  pool_keep: 1.0 # on validation, the labels that vary most help too
