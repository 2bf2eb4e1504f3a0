# kgx train
#
# Later entries override earlier ones. After them come recipe/RECIPE/DATASET.yaml, MODEL.yaml and MODEL-DATASET.yaml,
# where those exist, and last the command line.
defaults:
  - _self_
  - train
  - dataset: family
  - evaluator: ranking
  - model: mtranse
  - recipe: fast

seed: 0
device: auto # cpu, cuda, cuda:1, mps; auto takes the first of cuda, mps and cpu that is there
threads: null # on the CPU; by default as many as torch takes
out: null # the run's folder; by default outputs/DATASET-MODEL-ID, where ID is a hash of the settings and the data
