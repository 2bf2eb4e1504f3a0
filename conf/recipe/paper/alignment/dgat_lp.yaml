# kgx train dataset=en-fr-15k model=dgat_lp recipe=paper
# The paper names neither its BERT, its layer nor its epochs. AttrGNN, which it follows, takes the first layer.
model:
  dim: 1024
  top: 400
  temperature: 0.05
  encoder: google-bert/bert-base-multilingual-cased
  layers: 1
train:
  epochs: 20
