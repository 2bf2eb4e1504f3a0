# kgx train dataset=fb15k model=rotate recipe=paper
# RotatE's trainer. The values are those for FB15K, and stand for any dataset that has none of its own.
model:
  dim: 1000
train:
  margin: 24.0
  temperature: 1.0
  frequency_weights: true
  negatives: 256
  optimizer: torch.optim.Adam
  lr: 1e-4
  schedule: restart
  batch_size: 1024
  max_steps: 150000
  patience: null
