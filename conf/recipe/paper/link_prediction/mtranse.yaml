# kgx train dataset=fb15k model=mtranse recipe=paper
# The paper gives a grid (grid=mirror-paper) but neither its winner, a period nor a learning rate. This is a point of
# that grid, in the RotatE trainer that the paper builds on, with entities started anywhere in the period.
model:
  init_scale: 0.5
train:
  margin: 24.0
  batch_size: 512
