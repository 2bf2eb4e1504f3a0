"""KG2E's energies, between the Gaussian of h − t and the relation's.

A key is a mean and a variance. A query is the mean that the key should have, the anchor's variance, and the relation's
precision; for the expected likelihood, that mean and the sum of those two variances.
"""

import math

import torch
from torch import Tensor

from kgx.kernels.comparisons import Comparison, Parts, Slopes


def divergence(query: Parts, key: Parts, period: float) -> Tensor:
    gap, ratio = query[0] - key[0], (query[1] + key[1]) * query[2]
    return 0.5 * (ratio + gap * gap * query[2] - torch.log(ratio) - 1)


def divergence_slope(query: Parts, key: Parts, period: float) -> Slopes:
    gap, variance = query[0] - key[0], query[1] + key[1]
    by_mean, by_variance = gap * query[2], 0.5 * (query[2] - 1 / variance)
    return (by_mean, by_variance, 0.5 * (variance + gap * gap - 1 / query[2])), (-by_mean, by_variance)


def symmetric(query: Parts, key: Parts, period: float) -> Tensor:
    gap, ratio = query[0] - key[0], (query[1] + key[1]) * query[2]
    weighted = gap * gap * query[2]
    return 0.25 * (ratio + weighted + (1 + weighted) / ratio - 2)


def symmetric_slope(query: Parts, key: Parts, period: float) -> Slopes:
    gap, variance, precision = query[0] - key[0], query[1] + key[1], query[2]
    inverse, own = 1 / variance, 1 / precision
    by_mean, by_variance = 0.5 * gap * (precision + inverse), 0.25 * (precision - (own + gap * gap) * inverse * inverse)
    return (by_mean, by_variance, 0.25 * (variance + gap * gap - inverse * own * own)), (-by_mean, by_variance)


def likelihood(query: Parts, key: Parts, period: float) -> Tensor:
    gap, variance = query[0] - key[0], query[1] + key[1]
    return 0.5 * (gap * gap / variance + torch.log(variance * (2 * math.pi)))


def likelihood_slope(query: Parts, key: Parts, period: float) -> Slopes:
    inverse = 1 / (query[1] + key[1])
    by_mean = (query[0] - key[0]) * inverse
    by_variance = 0.5 * (inverse - by_mean * by_mean)
    return (by_mean, by_variance), (-by_mean, by_variance)


ENERGIES = {
    "kl": Comparison(divergence, divergence_slope, (3, 2)),
    "symmetric_kl": Comparison(symmetric, symmetric_slope, (3, 2)),
    "el": Comparison(likelihood, likelihood_slope, (2, 2)),
}
