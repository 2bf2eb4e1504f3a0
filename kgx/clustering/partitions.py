"""Moves on a Chinese-restaurant partition of vectors, with each cluster's mean and variances integrated out.

In each coordinate a cluster has σ² ~ InvGamma(shape, scale) and μ ~ N(0, σ²/strength). A cluster is a row of three
tables: its size, and the sums of its values and of their squares.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from kgx.kernels.jit import Array, serial

SHAPE, SCALE, STRENGTH, CONCENTRATION = range(4)
"""The places of the hyper-parameters."""

HYPERPRIORS = np.array([(2.0, 0.5), (1.0, 1.0), (1.0, 1.0), (1.0, 1.0)])
"""The shape and the rate of each one's Gamma prior."""

_MOVES = np.array([(1.0, 0, 0, 0), (0, 1, 0, 0), (1, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)])  # on their logarithms


@register_jitable
def posterior(size: Any, sums: Any, squares: Any, hypers: Any) -> tuple[Any, Any, Any, Any]:
    """A cluster's shape, scale, strength and mean, given its members."""
    strength = hypers[STRENGTH] + size
    return hypers[SHAPE] + size / 2, hypers[SCALE] + (squares - sums * sums / strength) / 2, strength, sums / strength


@register_jitable
def _evidence(size: float, sums: Array, squares: Array, hypers: Array) -> float:
    """The log density of a cluster's members together."""
    logs, product = 0.0, 1.0
    for j in range(len(sums)):
        product *= posterior(size, sums[j], squares[j], hypers)[1]
        if not 1e-200 < product < 1e200:  # one logarithm serves many coordinates
            logs, product = logs + math.log(product), 1.0
    shape, _, strength, _ = posterior(size, 0.0, 0.0, hypers)
    each = math.lgamma(shape) - math.lgamma(hypers[SHAPE]) + hypers[SHAPE] * math.log(hypers[SCALE])
    each += math.log(hypers[STRENGTH] / strength) / 2 - size * math.log(2 * math.pi) / 2
    return len(sums) * each - shape * (logs + math.log(product))


@register_jitable
def _tables(values: Array, labels: Array, room: int) -> Any:
    tables = np.zeros(room), np.zeros((room, values.shape[1])), np.zeros((room, values.shape[1]))
    for n in range(len(labels)):
        _seat(tables, labels[n], values[n], 1)
    return tables


@register_jitable
def _seat(tables: Any, k: int, value: Array, sign: int) -> None:
    tables[0][k] += sign
    for j in range(len(value)):
        tables[1][k, j] += sign * value[j]
        tables[2][k, j] += sign * value[j] * value[j]


@register_jitable
def _of_cluster(tables: Any, k: int, hypers: Array) -> float:
    return _evidence(tables[0][k], tables[1][k], tables[2][k], hypers)


@register_jitable
def _with(tables: Any, k: int, value: Array, hypers: Array, spare: Array) -> float:
    """The evidence that cluster k would have with one more member."""
    for j in range(len(value)):
        spare[0, j], spare[1, j] = tables[1][k, j] + value[j], tables[2][k, j] + value[j] * value[j]
    return _evidence(tables[0][k] + 1, spare[0], spare[1], hypers)


@register_jitable
def choose(logits: Array, count: int) -> int:
    """A draw among the first `count`."""
    best, pick = -math.inf, 0
    for k in range(count):
        noisy = logits[k] - math.log(-math.log(np.random.random() + 1e-300))
        if noisy > best:
            best, pick = noisy, k
    return pick


@serial
def gibbs(values: Array, labels: Array, hypers: Array, seed: int) -> None:
    """Seat each item anew, given all the others."""
    np.random.seed(seed)
    top = labels.max() + 1
    tables, spare = _tables(values, labels, len(labels) + 1), np.empty((2, values.shape[1]))
    evidence, joined, logits = np.zeros(len(labels) + 1), np.empty(len(labels) + 1), np.empty(len(labels) + 1)
    for k in range(top):
        evidence[k] = _of_cluster(tables, k, hypers)
    for n in range(len(labels)):
        _seat(tables, labels[n], values[n], -1)
        evidence[labels[n]] = _of_cluster(tables, labels[n], hypers)
        empty = np.argmin(tables[0][: top + 1])
        for k in range(top + 1):
            weight = hypers[CONCENTRATION] if k == empty else tables[0][k]
            joined[k] = _with(tables, k, values[n], hypers, spare) if weight else 0.0
            logits[k] = math.log(weight) + joined[k] - evidence[k] if weight else -math.inf
        labels[n] = choose(logits, top + 1)
        _seat(tables, labels[n], values[n], 1)
        evidence[labels[n]], top = joined[labels[n]], min(max(top, labels[n] + 1), len(labels))


@serial
def split_merge(values: Array, labels: Array, hypers: Array, tries: int, seed: int) -> None:
    """Propose to split two random items' cluster, or to merge their two, by sequential allocation (Dahl, 2003)."""
    np.random.seed(seed)
    spare = np.empty((2, values.shape[1]))
    for _ in range(tries if len(labels) > 1 else 0):
        first = np.random.randint(len(labels))
        second = (first + 1 + np.random.randint(len(labels) - 1)) % len(labels)
        ours, theirs = labels[first], labels[second]
        tables, sides = _tables(values, labels[:0], 3), np.zeros(len(labels), np.bool_)  # the two halves, and the whole
        evidence, chance = np.zeros(2), 0.0
        order = np.random.permutation(np.flatnonzero((labels == ours) | (labels == theirs)))
        for n in np.concatenate((np.array([first, second]), order[(order != first) & (order != second)])):
            joined = _with(tables, 0, values[n], hypers, spare), _with(tables, 1, values[n], hypers, spare)
            side = 1 if n == second else 0
            if n != first and n != second:
                lead = math.log(tables[0][1] / tables[0][0]) + joined[1] - evidence[1] - joined[0] + evidence[0]
                side = int(np.random.logistic(0.0, 1.0) < lead) if ours == theirs else int(labels[n] == theirs)
                chance -= np.logaddexp(0.0, -lead if side else lead)
            sides[n], evidence[side] = side, joined[side]
            _seat(tables, side, values[n], 1)
            _seat(tables, 2, values[n], 1)
        sizes = tables[0]
        prior = math.log(hypers[CONCENTRATION]) + math.lgamma(sizes[0]) + math.lgamma(sizes[1]) - math.lgamma(sizes[2])
        for_split = prior + evidence.sum() - _of_cluster(tables, 2, hypers) - chance
        if math.log(np.random.random() + 1e-300) < (for_split if ours == theirs else -for_split):
            labels[sides] = np.argmin(np.bincount(labels, minlength=len(labels))) if ours == theirs else ours


@serial
def draw_hypers(values: Array, labels: Array, hypers: Array, is_clustered: bool, seed: int) -> None:
    """Metropolis steps on the logarithms, at several scales."""
    np.random.seed(seed)
    tables = _tables(values, labels, labels.max() + 1)

    def density(point: Array) -> float:
        total = (HYPERPRIORS[:, 0] * np.log(point) - HYPERPRIORS[:, 1] * point).sum()
        for k in np.flatnonzero(tables[0]):
            total += _of_cluster(tables, k, point) + is_clustered * math.log(point[CONCENTRATION])
        return total + is_clustered * (
            math.lgamma(point[CONCENTRATION]) - math.lgamma(point[CONCENTRATION] + len(labels))
        )

    current = density(hypers)
    for step in 0.02, 0.1, 0.6:
        for move in _MOVES:
            proposal = hypers * np.exp(step * np.random.randn() * move)
            proposed = density(proposal)
            if math.log(np.random.random() + 1e-300) < proposed - current:
                hypers[:], current = proposal, proposed


def draw_clusters(
    values: np.ndarray, labels: np.ndarray, hypers: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's means and precisions, [clusters, coordinates]."""
    sums, squares = np.zeros((2, labels.max() + 1, values.shape[1]))
    np.add.at(sums, labels, values)
    np.add.at(squares, labels, values**2)
    shape, scale, strength, mean = posterior(np.bincount(labels)[:, None], sums, squares, hypers)
    precisions = rng.gamma(shape, 1 / scale) + 1e-12
    return rng.normal(mean, (strength * precisions) ** -0.5), precisions
