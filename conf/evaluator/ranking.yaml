# Ranks the head and the tail of every fact among all entities, filtered and raw.
name: ranking
split: test # the split that `kgx eval` ranks; `kgx train` ranks valid and test
hits: [1, 3, 10]
memory_mb: 128 # of scores held at a time; ranks do not depend on it
