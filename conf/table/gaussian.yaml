# kgx reproduce gaussian
# KG2E and TransG beside the translation models, in link prediction and triple classification.
datasets:
  wn18: [mr, hits@10]
  fb15k: [mr, hits@10]
  wn11: [accuracy]
  fb13: [accuracy]
rows:
  KG2E (KL):
    settings: {model: kg2e}
    published:
      wn18: {source: He et al. 2015 via PyKEEN, mr: 331, hits@10: 0.928}
      fb15k: {source: He et al. 2015 via PyKEEN, mr: 59, hits@10: 0.715}
  KG2E (EL):
    settings: {model: kg2e, model.energy: el}
  TransG:
    settings: {model: transg}
    published:
      wn18: {source: its paper (second-hand), mr: 345, hits@10: 0.949}
      wn11: {source: its paper (second-hand), accuracy: 0.874}
      fb13: {source: its paper (second-hand), accuracy: 0.873}
  TransE:
    settings: {model: transe}
    published:
      wn18: {source: Bordes et al. 2013 via PyKEEN, mr: 251, hits@10: 0.892}
      fb15k: {source: Bordes et al. 2013 via PyKEEN, mr: 125, hits@10: 0.471}
      wn11: {source: its paper (second-hand), accuracy: 0.759}
      fb13: {source: its paper (second-hand), accuracy: 0.815}
  TransH:
    settings: {model: transh}
    published:
      wn18: {source: Wang et al. 2014 via PyKEEN, mr: 388, hits@10: 0.823}
      fb15k: {source: Wang et al. 2014 via PyKEEN, mr: 87, hits@10: 0.644}
      wn11: {source: its paper (second-hand), accuracy: 0.788}
      fb13: {source: its paper (second-hand), accuracy: 0.833}
  TransR:
    settings: {model: transr}
    published:
      wn18: {source: Lin et al. 2015 via PyKEEN, mr: 225, hits@10: 0.92}
      fb15k: {source: Lin et al. 2015 via PyKEEN, mr: 77, hits@10: 0.687}
      wn11: {source: its paper (second-hand), accuracy: 0.859}
      fb13: {source: its paper (second-hand), accuracy: 0.825}
