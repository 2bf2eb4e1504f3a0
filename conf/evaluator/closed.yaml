# The alignment papers' protocol: the candidates are the held-out targets.
name: closed
split: test
hits: [1, 10]
