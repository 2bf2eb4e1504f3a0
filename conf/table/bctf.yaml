# kgx reproduce bctf
# BCTF and its baselines on three small tensors (Sutskever, Salakhutdinov and Tenenbaum, 2009).
note: The paper's held-out cells are not known. Here each seed draws its own.
datasets:
  animals: [rmse, auc_pr]
  kinships: [rmse, auc_pr]
  umls: [rmse, auc_pr]
rows:
  BCTF 20:
    settings: {model: bctf, model.dim: 20}
    published:
      animals: {source: Sutskever et al. 2009 (second-hand), rmse: 0.331, auc_pr: 0.86}
  BCTF 40:
    settings: {model: bctf, model.dim: 40}
    published:
      kinships: {source: Sutskever et al. 2009 (second-hand), rmse: 0.108, auc_pr: 0.9}
      umls: {source: Sutskever et al. 2009 (second-hand), rmse: 0.024, auc_pr: 0.98}
  BTF 20:
    settings: {model: btf, model.dim: 20}
    published:
      animals: {source: Sutskever et al. 2009 (second-hand), rmse: 0.337, auc_pr: 0.85}
  BTF 40:
    settings: {model: btf, model.dim: 40}
  MAP 20:
    settings: {model: map, model.dim: 20}
    published:
      animals: {source: Sutskever et al. 2009 (second-hand), rmse: 0.467, auc_pr: 0.78}
  MAP 40:
    settings: {model: map, model.dim: 40}
    published:
      kinships: {source: Sutskever et al. 2009 (second-hand), rmse: 0.11, auc_pr: 0.9}
      umls: {source: Sutskever et al. 2009 (second-hand), rmse: 0.024, auc_pr: 0.98}
  IRM:
    settings: {model: irm}
    published:
      animals: {source: Sutskever et al. 2009 (second-hand), rmse: 0.382, auc_pr: 0.75}
      kinships: {source: Sutskever et al. 2009 (second-hand), rmse: 0.14, auc_pr: 0.66}
      umls: {source: Sutskever et al. 2009 (second-hand), rmse: 0.054, auc_pr: 0.7}
