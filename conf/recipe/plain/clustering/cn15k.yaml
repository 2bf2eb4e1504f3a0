# kgx train dataset=cn15k model=bctf recipe=plain
train:
  world: open # its confidences are those of facts, and say nothing of false cells
