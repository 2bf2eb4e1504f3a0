# kgx sweep model.dim=64,128,256 train.margin=6,9,12 search=halving
# Every combination is trained briefly, and the best are trained again for longer.
name: halving
factor: 4 # each round keeps one setting in this many, and trains this many times as long
rounds: 3 # at most
