# kgx train dataset=cn15k model=ukge recipe=paper
# UKGE's own settings for its rect form. Add train.soft_logic=true for its rules.
model:
  dim: 128
  dropout: 0.0
  init_range: 0.46 # the spread of its truncated normal
train:
  regularizer: n2
  penalty: 0.005
  optimizer_args:
    betas: [0.9, 0.99]
  batch_size: 128
  validate_every: 10
