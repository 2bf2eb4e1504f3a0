# kgx train dataset=umls
# Biomedical concepts (McCray et al.; prepared by Kemp et al., 2006).
name: umls
task: link_prediction
model: linked
download:
  url: https://raw.githubusercontent.com/ZhenfengLei/KGDatasets/3f8c12defd62c94cc512a693228906b019ff73b9/UMLS
  files:
    train.txt: md5:0beae7304448af74fae9c2f5e510c45d
    valid.txt: md5:288e273e6e0b51e07f4beacf096fe953
    test.txt: md5:e179c95c129ee4f188846322b57d4298
