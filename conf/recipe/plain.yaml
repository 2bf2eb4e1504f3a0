# @package _global_
# kgx train recipe=plain
# Negatives drawn per positive, the self-adversarial loss and Adam, with no extras: what benchmarks compare.
recipe: plain
