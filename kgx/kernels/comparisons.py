"""How a query is compared with a key: a term per coordinate, summed.

Each term is written once, with its slope beside it. The same function runs on tensors in `reference`, is inlined into
the vector loops of `fused` and is transcribed for `gpu`, so it may use arithmetic and the torch functions of `lanes`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from kgx.kernels.jit import inlined

Parts = tuple[Tensor, ...]
"""The numbers that make up one coordinate: one for a real coordinate, two for a complex one."""

Slopes = tuple[Parts, Parts]
"""A term's derivatives by the query's parts and by the key's."""


class Projection(NamedTuple):
    """What a term needs of the whole pair: the sum of `along` over coordinates, and the term's slope by that sum."""

    along: Callable[[Parts, Parts], Tensor]
    slope: Callable[[Parts, Parts, Any], Tensor]


@dataclass(frozen=True)
class Comparison:
    """The score of a pair is `sign` times the sum of `term(query, key, period)` over coordinates.

    With a projection, `term` and `slope` get (period, the pair's sum, the summed slope by it) in place of the period.
    """

    term: Callable[[Parts, Parts, Any], Tensor]
    slope: Callable[[Parts, Parts, Any], Slopes]
    parts: tuple[int, int] = (1, 1)  # of a query and of a key. A row holds all first parts, then all second parts.
    sign: int = -1
    period: float = 1.0
    projection: Projection | None = None

    @property
    def is_distance(self) -> bool:
        return self.sign < 0


def product(query: Parts, key: Parts, period: float) -> Tensor:
    return query[0] * key[0]


def product_slope(query: Parts, key: Parts, period: float) -> Slopes:
    return key, query


def absolute(query: Parts, key: Parts, period: float) -> Tensor:
    return torch.abs(query[0] - key[0])


def absolute_slope(query: Parts, key: Parts, period: float) -> Slopes:
    slope = torch.sign(query[0] - key[0])
    return (slope,), (-slope,)


def squared(query: Parts, key: Parts, period: float) -> Tensor:
    gap = query[0] - key[0]
    return gap * gap


def squared_slope(query: Parts, key: Parts, period: float) -> Slopes:
    slope = 2 * (query[0] - key[0])
    return (slope,), (-slope,)


def modulus(query: Parts, key: Parts, period: float) -> Tensor:
    real, imaginary = query[0] - key[0], query[1] - key[1]
    return torch.sqrt(real * real + imaginary * imaginary)


def modulus_slope(query: Parts, key: Parts, period: float) -> Slopes:
    real, imaginary = query[0] - key[0], query[1] - key[1]
    inverse = torch.rsqrt(real * real + (imaginary * imaginary + 1e-30))  # the slope at zero is zero, not NaN
    real, imaginary = real * inverse, imaginary * inverse
    return (real, imaginary), (-real, -imaginary)


@inlined
def fold(gap: Tensor, period: float) -> Tensor:
    """The gap to the nearest periodic image, in [−period/2, period/2]."""
    return gap - period * torch.round(gap * (1 / period))


def mirror(query: Parts, key: Parts, period: float) -> Tensor:
    return torch.abs(fold(query[0] - key[0], period))


def mirror_slope(query: Parts, key: Parts, period: float) -> Slopes:
    slope = torch.sign(fold(query[0] - key[0], period))
    return (slope,), (-slope,)


def sine(query: Parts, key: Parts, period: float) -> Tensor:
    return torch.sin(torch.abs(fold(query[0] - key[0], period)) * (math.pi / period))


def sine_slope(query: Parts, key: Parts, period: float) -> Slopes:
    angle = fold(query[0] - key[0], period) * (math.pi / period)
    slope = torch.sign(angle) * torch.sin(math.pi / 2 - torch.abs(angle)) * (math.pi / period)
    return (slope,), (-slope,)


DOT = Comparison(product, product_slope, sign=1)
L1 = Comparison(absolute, absolute_slope)
MODULUS = Comparison(modulus, modulus_slope, parts=(2, 2))
SQUARED = Comparison(squared, squared_slope)
NORMS = {1: L1, 2: SQUARED}


def mirror_distance(period: float) -> Comparison:
    """The L1 distance to the key's nearest image: a triangle wave per coordinate."""
    return Comparison(mirror, mirror_slope, period=period)


def sine_distance(period: float) -> Comparison:
    """|sin(π·gap/period)| per coordinate."""
    return Comparison(sine, sine_slope, period=period)
