# kgx train dataset=wn11
# WordNet subset with false triples to classify (Socher et al., 2013).
name: wn11
task: link_prediction
evaluator: classification
download:
  url: https://raw.githubusercontent.com/dddoss/tensorflow-socher-ntn/dc4941819014fa62a4ebbc31706eb52adfffdecf/data/Wordnet
  files:
    train.txt: md5:2429c672c89e33ad4fa8e1a3ade416e4
    dev.txt: md5:87bf86e225e79294a2524089614b96aa
    test.txt: md5:24113b464f8042c339e3e6833c1cebdf
