# Errors of predicted confidences, their calibration, and nDCG.
name: confidence
split: test
negatives: frequent # how they are drawn for a split that has none of its own: frequent or uniform
bins: 10 # of the calibration error and the reliability plot
memory_mb: 128
