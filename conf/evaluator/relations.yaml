# Ranks the relation of every fact among all relations, filtered and raw.
name: relations
split: test
hits: [1, 3, 10]
