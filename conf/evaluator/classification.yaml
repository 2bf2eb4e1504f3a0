# Calls triples true or false, by a threshold for each relation that is chosen on validation.
name: classification
split: test
