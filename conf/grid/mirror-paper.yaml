# kgx sweep dataset=fb15k grid=mirror-paper
# The grid of the mirror-space paper (Ge, Fan and Yu).
model: mtranse
model.dim: [500, 800, 1000]
train.batch_size: [256, 512]
train.temperature: [0.5, 1.0]
train.margin: [18, 24, 30]
