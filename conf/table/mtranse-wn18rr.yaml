# kgx reproduce mtranse-wn18rr
# The mirror-space paper's comparison on WN18RR (Ge, Fan and Yu).
note: The paper's own tables are not to be had, so each baseline stands beside another's figures, and MTransE beside none.
datasets:
  wn18rr: [mrr, hits@1, hits@3, hits@10]
rows:
  MTransE:
    settings: {model: mtranse}
  TransE:
    settings: {model: transe}
    published:
      wn18rr: {source: LibKGE, mrr: 0.228, hits@1: 0.053, hits@3: 0.368, hits@10: 0.52}
  DistMult:
    settings: {model: distmult}
    published:
      wn18rr: {source: LibKGE, mrr: 0.452, hits@1: 0.413, hits@3: 0.466, hits@10: 0.53}
  HolE:
    settings: {model: hole}
    published:
      wn18rr: {source: Rossi et al. 2021 (second-hand), mrr: 0.432, hits@1: 0.403, hits@10: 0.488}
  ComplEx:
    settings: {model: complex}
    published:
      wn18rr: {source: LibKGE, mrr: 0.475, hits@1: 0.438, hits@3: 0.49, hits@10: 0.547}
  RotatE:
    settings: {model: rotate}
    published:
      wn18rr: {source: RotatE's README, mrr: 0.477, hits@1: 0.428, hits@3: 0.492, hits@10: 0.571}
plots_distances: true
