# kgx train dataset=fb15k model=kg2e
train:
  negatives: 128
  epochs: 16
