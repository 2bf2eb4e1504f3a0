# kgx train
#
# Later entries override earlier ones. After them come the files of recipe/RECIPE/TASK/ (default, DATASET, MODEL and
# MODEL-DATASET, where those exist), and last the command line. The dataset decides the task, and the task's `about`
# the model and the evaluator, unless they are given.
defaults:
  - _self_
  - dataset: family
  - task: link_prediction
  - evaluator: ranking
  - model: mtranse
  - recipe: fast

train:
  metric: auto # the evaluator's main one
  checkpoint_seconds: 5
  tensorboard: false

seed: 0
device: auto # cpu, cuda, cuda:1, mps; auto takes the first of cuda, mps and cpu that is there
threads: null # on the CPU; by default as many as torch takes
out: null # the run's folder; by default outputs/DATASET-MODEL-ID, where ID is a hash of the settings and the data
