# kgx reproduce mtranse-fb15k-237
# The mirror-space paper's comparison on FB15K-237 (Ge, Fan and Yu).
note: The paper's own tables are not to be had, so each baseline stands beside another's figures, and MTransE beside none.
datasets:
  fb15k-237: [mrr, hits@1, hits@3, hits@10]
rows:
  MTransE:
    settings: {model: mtranse}
  TransE:
    settings: {model: transe}
    published:
      fb15k-237: {source: LibKGE, mrr: 0.313, hits@1: 0.221, hits@3: 0.347, hits@10: 0.497}
  DistMult:
    settings: {model: distmult}
    published:
      fb15k-237: {source: LibKGE, mrr: 0.343, hits@1: 0.25, hits@3: 0.378, hits@10: 0.531}
  HolE:
    settings: {model: hole}
    published:
      fb15k-237: {source: Rossi et al. 2021 (second-hand), mrr: 0.303, hits@1: 0.214, hits@10: 0.476}
  ComplEx:
    settings: {model: complex}
    published:
      fb15k-237: {source: LibKGE, mrr: 0.348, hits@1: 0.253, hits@3: 0.384, hits@10: 0.536}
  RotatE:
    settings: {model: rotate}
    published:
      fb15k-237: {source: RotatE's README, mrr: 0.337, hits@1: 0.241, hits@3: 0.375, hits@10: 0.533}
plots_distances: true
