# kgx train dataset=wn18rr
# WN18 without inverse relations (Dettmers et al., 2018).
name: wn18rr
task: link_prediction
download:
  url: https://raw.githubusercontent.com/DeepGraphLearning/KnowledgeGraphEmbedding/2e440e0f9c687314d5ff67ead68ce985dc446e3a/data/wn18rr
  files:
    train.txt: md5:35e81af3ae233327c52a87f23b30ad3c
    valid.txt: md5:74a2ee9eca9a8d31f1a7d4d95b5e0887
    test.txt: md5:2b45ba1ba436b9d4ff27f1d3511224c9
