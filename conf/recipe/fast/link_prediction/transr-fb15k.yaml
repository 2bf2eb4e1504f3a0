# kgx train dataset=fb15k model=transr
train:
  margin: 8.0
  epochs: 10
