"""Bayesian models of a relational tensor: their samplers, and the partitions that they find."""
