# kgx reproduce ubetae
# The UBetaE paper's models on CN15K, with and without semi-supervision (Xu et al., 2022).
datasets:
  cn15k: [mse, ndcg]
rows:
  UBetaE:
    settings: {model: ubetae}
  UBetaE, semi-supervised:
    settings: {model: ubetae, train.semi_supervised: true}
    published:
      cn15k: {source: Xu et al. 2022, mse: 0.072}
  UKGE (rect):
    settings: {model: ukge}
    published:
      cn15k: {source: Chen et al. 2019, mse: 0.0861}
  UKGE (rect), semi-supervised:
    settings: {model: ukge, train.semi_supervised: true}
  UKGE (logi):
    settings: {model: ukge, model.head: logi}
    published:
      cn15k: {source: Chen et al. 2019 (MSE) and PASSLEAF (nDCG), mse: 0.0986, ndcg: 0.297}
  UKGE (logi), semi-supervised:
    settings: {model: ukge, model.head: logi, train.semi_supervised: true}
  UTransE:
    settings: {model: transe}
  UTransE, semi-supervised:
    settings: {model: transe, train.semi_supervised: true}
  URotatE:
    settings: {model: rotate}
  URotatE, semi-supervised:
    settings: {model: rotate, train.semi_supervised: true}
  Stacked (the default):
    settings: {model: stacked}
