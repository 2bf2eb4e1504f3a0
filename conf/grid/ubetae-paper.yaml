# kgx sweep dataset=cn15k model=ubetae grid=ubetae-paper
# The grid that the UBetaE paper searches for each of its models.
train.lr: [0.001, 0.005, 0.01]
model.dim: [256, 512, 800]
train.batch_size: [512, 1024, 2048]
train.epochs: 100
