# kgx reproduce ubetae-ablation
# UBetaE's error against the pool's samples for each fact, and against the share of the pool that is kept.
note: The paper gives these only as plots.
settings: {model: ubetae, train.semi_supervised: true}
datasets:
  cn15k: [mse]
curves:
  train.pool_samples: [0.5, 1, 2, 4]
  train.pool_keep: [0.2, 0.4, 0.6, 0.8, 1.0]
