# kgx train dataset=ppi5k model=bctf recipe=fast
train:
  world: open # its confidences are those of facts, and say nothing of false cells
