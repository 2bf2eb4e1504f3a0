# kgx reproduce mtranse-fb15k
# The mirror-space paper's comparison on FB15K (Ge, Fan and Yu).
note: The paper's own tables are not to be had, so each baseline stands beside another's figures, and MTransE beside none.
datasets:
  fb15k: [mrr, hits@1, hits@3, hits@10]
rows:
  MTransE:
    settings: {model: mtranse}
  TransE:
    settings: {model: transe}
    published:
      fb15k: {source: LibKGE, mrr: 0.676, hits@1: 0.542, hits@3: 0.787, hits@10: 0.875}
  DistMult:
    settings: {model: distmult}
    published:
      fb15k: {source: LibKGE, mrr: 0.841, hits@1: 0.806, hits@3: 0.863, hits@10: 0.903}
  HolE:
    settings: {model: hole}
    published:
      fb15k: {source: Nickel et al. 2016 via PyKEEN, mrr: 0.524, hits@1: 0.402, hits@3: 0.613, hits@10: 0.739}
  ComplEx:
    settings: {model: complex}
    published:
      fb15k: {source: LibKGE, mrr: 0.838, hits@1: 0.807, hits@3: 0.856, hits@10: 0.893}
  RotatE:
    settings: {model: rotate}
    published:
      fb15k: {source: RotatE's README, mrr: 0.797, hits@1: 0.746, hits@3: 0.83, hits@10: 0.884}
plots_distances: true
