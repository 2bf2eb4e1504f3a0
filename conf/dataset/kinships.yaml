# kgx train dataset=kinships
# Alyawarra kinship terms (Denham; prepared by Kemp et al., 2006).
name: kinships
task: link_prediction
model: linked
download:
  url: https://raw.githubusercontent.com/ZhenfengLei/KGDatasets/3f8c12defd62c94cc512a693228906b019ff73b9/Kinship
  files:
    train.txt: md5:2f0fb8c9de86553b17cf8655c0b11e67
    valid.txt: md5:1a29862bd3b80e7ae758a022991ac477
    test.txt: md5:4130c202a819b5e42f8acde1f0fddf6e
