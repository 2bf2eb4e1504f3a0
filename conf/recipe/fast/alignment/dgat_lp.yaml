# kgx train dataset=en-fr-15k model=dgat_lp
train:
  epochs: 4
  batch_size: 512
  margin: 0.2
  lr: 0.05
