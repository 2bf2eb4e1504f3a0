# kgx reproduce alignment-ablation
# DGAT-LP without each of its parts, and its Hits@1 against four settings.
note: The paper's figures for these are not to be had.
settings: {model: dgat_lp}
datasets:
  dbp15k-zh-en: [hits@1]
rows:
  DGAT-LP:
    settings: {}
  Without attention:
    settings: {model.attention: false}
  Plain propagation:
    settings: {model.propagation: plain}
  Without Sinkhorn:
    settings: {model.sinkhorn_rounds: 0}
curves:
  model.dim: [128, 256, 512, 1024]
  model.rounds: [1, 2, 3]
  model.top: [5, 50, 500]
  dataset.seed_ratio: [0.1, 0.3, 0.5]
