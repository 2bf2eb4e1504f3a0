# kgx train dataset=fb15k-237
# FB15K without inverse relations (Toutanova and Chen, 2015).
name: fb15k-237
task: link_prediction
model: linked
download:
  url: https://raw.githubusercontent.com/DeepGraphLearning/KnowledgeGraphEmbedding/2e440e0f9c687314d5ff67ead68ce985dc446e3a/data/FB15k-237
  files:
    train.txt: md5:c05b87b9ac00f41901e016a2092d7837
    valid.txt: md5:6a94efd530e5f43fcf84f50bc6d37b69
    test.txt: md5:f5bdf63db39f455dec0ed259bb6f8628
