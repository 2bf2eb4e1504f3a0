# kgx train dataset=wn18
# WordNet subset (Bordes et al., 2013); inverse relations leak test facts.
name: wn18
task: link_prediction
download:
  url: https://raw.githubusercontent.com/DeepGraphLearning/KnowledgeGraphEmbedding/2e440e0f9c687314d5ff67ead68ce985dc446e3a/data/wn18
  files:
    train.txt: md5:7d68324d293837ac165c3441a6c8b0eb
    valid.txt: md5:f4f66fec0ca83b5ebe7ad7003404e61d
    test.txt: md5:b035247a8916c7ec3443fa949e1ff02c
