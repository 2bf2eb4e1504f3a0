# @package _global_
# kgx train dataset=fb15k model=rotate recipe=paper
# The published settings. Those of link prediction take hours on a GPU.
recipe: paper
