# kgx train dataset=ppi5k
# STRING protein interactions with confidences (Chen et al., 2019).
name: ppi5k
task: confidence
model: linked # under task=link_prediction
download:
  url: https://raw.githubusercontent.com/stasl0217/UKGE/5049b84501657abc44c36dd7d2db5f8519e5ee8f/data/ppi5k
  files:
    train.tsv: md5:d8b54de3482c0d043118cbd05f2666cf
    val.tsv: md5:2bd094118f4be1f4f6d6a1d4707271c1
    test.tsv: md5:7e6e345f496ed9a0cc58b91d4877ddd6
    test_with_neg.tsv: md5:bd15d06bebdb4662f0e103b0e58cf7fc
    softlogic.tsv: md5:80e04b88aa8f458aacdc19422d2e55ed
    entity_id.csv: md5:82e419fca711015d995bc96c28aed88c
    relation_id.csv: md5:8255e16722e0b8547c7a61fa7becba5c
  elsewhere:
    entity_id.csv: https://raw.githubusercontent.com/Chienking1997/OpenUKGE/0b11287024beace9d282df5cde9a52c1b26b60f6/data/ppi5k/entity_id.csv
    relation_id.csv: https://raw.githubusercontent.com/Chienking1997/OpenUKGE/0b11287024beace9d282df5cde9a52c1b26b60f6/data/ppi5k/relation_id.csv
