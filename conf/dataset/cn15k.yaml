# kgx train dataset=cn15k
# ConceptNet with confidences (Chen et al., 2019); a tenth of its test triples are in train.
name: cn15k
task: confidence
model: linked # under task=link_prediction
download:
  url: https://raw.githubusercontent.com/stasl0217/UKGE/5049b84501657abc44c36dd7d2db5f8519e5ee8f/data/cn15k
  files:
    train.tsv: git:8f6ffded2c097ef2014cdbd387e10fcaf46ca9ff
    val.tsv: md5:15b63ebd7428a262ad5fe869cc944208
    test.tsv: md5:29df4b8d24a3d89fc7c1032b9c508112
    test_with_neg.tsv: md5:12e5691e5543da0c57511a5819ce2f07
    softlogic.tsv: md5:0a40d2fc220e548cbe7c77e5f62c4752
    entity_id.csv: md5:f9e48b2343ef8908bc0eda6675955b0e
    relation_id.csv: md5:8f20f67501d5ec50f36067726fe9ebd1
  elsewhere:
    entity_id.csv: https://raw.githubusercontent.com/Chienking1997/OpenUKGE/0b11287024beace9d282df5cde9a52c1b26b60f6/data/cn15k/entity_id.csv
    relation_id.csv: https://raw.githubusercontent.com/Chienking1997/OpenUKGE/0b11287024beace9d282df5cde9a52c1b26b60f6/data/cn15k/relation_id.csv
