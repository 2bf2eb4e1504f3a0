# kgx train dataset=en-fr-15k model=dgat_lp
train:
  epochs: 10
  batch_size: 512
  lr: 0.1
