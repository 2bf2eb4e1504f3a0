# @package _global_
# kgx train recipe=fast
# Tuned on validation. A pair with no file of its own gets settings that follow from the graph.
recipe: fast
