# kgx reproduce alignment
# Attribute attention with label propagation beside other aligners (Mo et al., 2024).
note: >-
  The paper's own data cannot be identified, so its figures are indicative: its EN-ZH-15K stands beside dbp15k-zh-en.
  OpenEA's figures are means over five folds, and the measured ones are of the first. Its MRR on
  med-bbk-9k cannot go with its own Hits@1 and Hits@10, and is left out.
datasets:
  dbp15k-zh-en: [hits@1, hits@10, mrr]
  dbp15k-fr-en: [hits@1, hits@10, mrr]
  en-fr-15k: [hits@1, hits@10, mrr]
  med-bbk-9k: [hits@1, hits@10, mrr]
rows:
  DGAT-LP:
    settings: {model: dgat_lp}
    published:
      dbp15k-zh-en: {source: Mo et al. 2024, hits@1: 0.926, hits@10: 0.952, mrr: 0.939}
      en-fr-15k: {source: Mo et al. 2024, hits@1: 0.942, hits@10: 0.963, mrr: 0.949}
      med-bbk-9k: {source: Mo et al. 2024, hits@1: 0.427, hits@10: 0.604}
  LightEA, structure:
    settings: {model: lightea, model.names: false, model.attributes: false}
  LightEA, with names:
    settings: {model: lightea}
    published:
      dbp15k-zh-en: {source: its paper (second-hand), hits@1: 0.952}
  Softmatch (the default), structure:
    settings: {model: softmatch, model.names: false, model.attributes: false}
  Softmatch (the default):
    settings: {model: softmatch}
  MTransE (multilingual):
    published:
      dbp15k-zh-en: {source: its paper (second-hand), hits@1: 0.308, hits@10: 0.614, mrr: 0.364}
      dbp15k-fr-en: {source: its paper (second-hand), hits@1: 0.244, hits@10: 0.556, mrr: 0.335}
      en-fr-15k: {source: OpenEA, hits@1: 0.247, hits@10: 0.564, mrr: 0.351}
      med-bbk-9k: {source: OntoEA (second-hand), hits@1: 0.004, mrr: 0.012}
  GCN-Align:
    published:
      dbp15k-zh-en: {source: its paper (second-hand), hits@1: 0.413, hits@10: 0.744, mrr: 0.549}
      dbp15k-fr-en: {source: its paper (second-hand), hits@1: 0.373, hits@10: 0.745, mrr: 0.532}
      en-fr-15k: {source: OpenEA, hits@1: 0.338, hits@10: 0.68, mrr: 0.451}
      med-bbk-9k: {source: OntoEA (second-hand), hits@1: 0.065, mrr: 0.117}
  RSN4EA:
    published:
      dbp15k-zh-en: {source: its paper (second-hand), hits@1: 0.508, hits@10: 0.745, mrr: 0.591}
      dbp15k-fr-en: {source: its paper (second-hand), hits@1: 0.516, hits@10: 0.768, mrr: 0.605}
      en-fr-15k: {source: OpenEA, hits@1: 0.393, hits@10: 0.665, mrr: 0.487}
      med-bbk-9k: {source: OntoEA (second-hand), hits@1: 0.195, mrr: 0.253}
  BootEA:
    published:
      dbp15k-zh-en: {source: its paper (second-hand), hits@1: 0.629, hits@10: 0.848, mrr: 0.703}
      dbp15k-fr-en: {source: its paper (second-hand), hits@1: 0.653, hits@10: 0.874, mrr: 0.731}
      en-fr-15k: {source: OpenEA, hits@1: 0.507, hits@10: 0.794, mrr: 0.603}
      med-bbk-9k: {source: OntoEA (second-hand), hits@1: 0.307, mrr: 0.399}
  MultiKE:
    published:
      dbp15k-zh-en: {source: its paper (second-hand), hits@1: 0.509, hits@10: 0.576, mrr: 0.532}
      dbp15k-fr-en: {source: its paper (second-hand), hits@1: 0.639, hits@10: 0.712, mrr: 0.665}
      en-fr-15k: {source: OpenEA, hits@1: 0.749, hits@10: 0.843, mrr: 0.782}
      med-bbk-9k: {source: OntoEA (second-hand), hits@1: 0.213, mrr: 0.289}
  RDGCN:
    published:
      dbp15k-zh-en: {source: its paper (second-hand), hits@1: 0.708, hits@10: 0.846, mrr: 0.746}
      dbp15k-fr-en: {source: its paper (second-hand), hits@1: 0.886, hits@10: 0.957, mrr: 0.911}
      en-fr-15k: {source: OpenEA, hits@1: 0.755, hits@10: 0.88, mrr: 0.8}
      med-bbk-9k: {source: OntoEA (second-hand), hits@1: 0.306, mrr: 0.365}
  DGMC:
    published:
      dbp15k-zh-en: {source: Fey et al. 2020, hits@1: 0.801, hits@10: 0.875}
      dbp15k-fr-en: {source: Fey et al. 2020, hits@1: 0.933, hits@10: 0.96}
