# kgx train dataset=fb13
# Freebase subset with false triples to classify (Socher et al., 2013).
name: fb13
task: link_prediction
evaluator: classification
download:
  url: https://raw.githubusercontent.com/dddoss/tensorflow-socher-ntn/dc4941819014fa62a4ebbc31706eb52adfffdecf/data/Freebase
  files:
    train.txt: md5:9099ebcd85ab3ce723cfaaf34f74dceb
    dev.txt: md5:c4ef7b244baa436a97c2a5e57d4ba7ed
    test.txt: md5:f9af2eac7c5a86996c909bdffd295528
