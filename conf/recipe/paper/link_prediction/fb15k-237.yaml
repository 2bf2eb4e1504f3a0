# kgx train dataset=fb15k-237 model=rotate recipe=paper
train:
  margin: 9.0
  lr: 5e-5
  max_steps: 100000
