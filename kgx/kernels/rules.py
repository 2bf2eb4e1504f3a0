"""The update rule of the row-sparse optimisers. SGD, Adagrad, RMSprop and Adam are settings of one formula."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from kgx.kernels.jit import inlined


class Rule(NamedTuple):
    momentum: float = 0.0  # how much of the mean gradient a step keeps; 0 keeps no mean
    memory: float = 0.0  # how much of the mean squared gradient a step keeps; 0 keeps none, 1 sums them all
    epsilon: float = 0.0
    per_row: bool = False  # one mean square for a whole row


class Bounds(NamedTuple):
    """Where an update leaves a row: its first `columns` within a ball, and the rest between two values."""

    columns: int
    radius: float = math.inf
    low: float = -math.inf
    high: float = math.inf


FREE = Bounds(0)


class Moments(NamedTuple):
    """What a rule remembers of a table. A moment that the rule does not keep has no columns."""

    mean: Tensor  # [rows, columns]
    square: Tensor  # [rows, columns], or [rows, 1] for one per row
    mass: Tensor  # [rows, 2], the total weight of the gradients in each moment: Adam's bias correction, row by row

    @classmethod
    def start(cls, weight: Tensor, rule: Rule) -> Moments:
        rows, columns = torch.atleast_2d(weight).flatten(1).shape
        mean = weight.new_zeros(rows, columns if rule.momentum else 0)
        square = weight.new_zeros(rows, 0 if not rule.memory else 1 if rule.per_row else columns)
        mass = weight.new_zeros(rows, 2)
        mass[:, 1] = rule.memory == 1  # a sum needs no correction
        return cls(mean, square, mass)


@inlined
def blend(old: Tensor, new: Tensor | float, keep: float) -> Tensor:
    """A running mean."""
    return keep * old + (1 - keep) * new


@inlined
def remember(square: Tensor, new: Tensor, memory: float) -> Tensor:
    """A running mean, or with a memory of 1 a running sum."""
    return memory * square + (1 - memory if memory < 1 else 1.0) * new


@inlined
def normalise(mean: Tensor, square: Tensor, mass: Tensor, epsilon: float) -> Tensor:
    return mean / (torch.sqrt(square * (1 / mass)) + epsilon)


def weigh(masses: tuple[Tensor, ...], rule: Rule) -> tuple[Tensor, Tensor]:
    """The two columns of `Moments.mass` after one more step."""
    return blend(masses[0], 1.0, rule.momentum), blend(masses[1], 1.0, rule.memory)


def advance(
    row: tuple[Tensor, ...], summed: Tensor, energy: Tensor, masses: tuple[Tensor, ...], lr: float | Tensor, rule: Rule
) -> tuple[Tensor, Tensor, Tensor]:
    """A row's weights, mean and square after a step. `energy` is the gradient's square, or that's mean over the row."""
    step, mean, square = summed, row[1], row[2]
    if rule.momentum:
        step = mean = blend(mean, summed, rule.momentum)
    if rule.memory:
        square = remember(square, energy, rule.memory)
        step = normalise(step, square, masses[1], rule.epsilon)
    return row[0] - lr / masses[0] * step, mean, square


@inlined
def shrinkage(square: Tensor, radius: float) -> Tensor:
    """The factor that brings a vector of this squared length into the ball."""
    excess = square**0.5 / radius - 1
    return 1 / (1 + (excess + abs(excess)) / 2)
