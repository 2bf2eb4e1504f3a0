# kgx sweep 'train.margin=interval(3,24)' 'train.lr=tag(log,interval(1e-4,1e-1))' search=tpe
# Optuna's TPE, over intervals and choices.
name: tpe
trials: 40 # settings tried for each dataset and model
batch: 4 # settings proposed at a time
seed: 0
