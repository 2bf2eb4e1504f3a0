# @package _global_
# kgx train dataset=dbp15k-zh-en model=softmatch
# Soft matching of neighbourhoods, names and attributes, with self-training.
about:
  tasks: [alignment]
model:
  name: softmatch
train:
  iterations: 9
