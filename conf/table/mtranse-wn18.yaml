# kgx reproduce mtranse-wn18
# The mirror-space paper's comparison on WN18 (Ge, Fan and Yu).
note: The paper's own tables are not to be had, so each baseline stands beside another's figures, and MTransE beside none.
datasets:
  wn18: [mrr, hits@1, hits@3, hits@10]
rows:
  MTransE:
    settings: {model: mtranse}
  TransE:
    settings: {model: transe}
    published:
      wn18: {source: LibKGE, mrr: 0.553, hits@1: 0.315, hits@3: 0.764, hits@10: 0.924}
  DistMult:
    settings: {model: distmult}
    published:
      wn18: {source: LibKGE, mrr: 0.941, hits@1: 0.932, hits@3: 0.948, hits@10: 0.954}
  HolE:
    settings: {model: hole}
    published:
      wn18: {source: Nickel et al. 2016 via PyKEEN, mrr: 0.938, hits@1: 0.93, hits@3: 0.945, hits@10: 0.949}
  ComplEx:
    settings: {model: complex}
    published:
      wn18: {source: LibKGE, mrr: 0.951, hits@1: 0.947, hits@3: 0.953, hits@10: 0.958}
  RotatE:
    settings: {model: rotate}
    published:
      wn18: {source: RotatE's README, mrr: 0.949, hits@1: 0.944, hits@3: 0.952, hits@10: 0.959}
plots_distances: true
