# kgx train dataset=wn11 model=transg
# Thresholds need scores that compare across queries, which easy negatives and a small margin give.
model:
  dim: 64
train:
  loss: softplus
  frequency_weights: false
  sampler: bernoulli
  batch_size: 2048
  margin: 2.0
  negatives: 4
  relative_lr: 0.15
  decay_start: 0.7
  epochs: 80
