# kgx train dataset=cn15k model=stacked recipe=paper
# It has no paper. Its head needs a ranking loss.
train:
  loss: cross_entropy
