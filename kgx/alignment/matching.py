"""From scored candidate pairs to probabilities of being the same entity, by sparse Sinkhorn."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

_LIMIT = 300  # of a logit, so that its exponential is a float64


class Matches(NamedTuple):
    """Candidate pairs in order of source, each once. Only differences between logits mean anything."""

    sources: np.ndarray
    targets: np.ndarray
    logits: np.ndarray

    def where(self, chosen: np.ndarray) -> "Matches":
        return Matches(*(column[chosen] for column in self))

    def among(self, sources: np.ndarray, targets: np.ndarray) -> "Matches":
        """The pairs within two masks over the entities."""
        return self.where(sources[self.sources] & targets[self.targets])

    def places(self, values: np.ndarray) -> np.ndarray:
        """Each pair's place among its source's, from 0 for the highest value."""
        order, places = np.lexsort((-values, self.sources)), np.empty(len(values), np.int64)
        places[order] = np.arange(len(values)) - np.searchsorted(self.sources, self.sources)
        return places

    def is_best(self, values: np.ndarray, mutually: bool = False) -> np.ndarray:
        """Which pairs have their source's highest value and, if asked, their target's. A tie has no winner."""
        best = np.ones(len(values), bool)
        for ends in (self.sources, self.targets)[: 1 + mutually]:
            is_highest = values == highest(ends, values)[ends]
            best &= is_highest & (np.bincount(ends, is_highest)[ends] == 1)
        return best


def highest(ends: np.ndarray, values: np.ndarray, count: int = 0, otherwise: float = -np.inf) -> np.ndarray:
    """The highest of the values at each entity."""
    most = np.full(max(count, ends.max(initial=0) + 1), otherwise, values.dtype)
    np.maximum.at(most, ends, values)
    return most


def sinkhorn(
    matches: Matches, rounds: int, level: float | None = None, certain: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """Each pair's probability, once rows and columns have been scaled in turn. With no rounds it is a softmax by row.

    With a `level`, an entity may stay unmatched, and a pair with that logit is about as likely as not. The sources and
    targets in the masks `certain` must still be matched.
    """
    if len(matches.logits) == 0:
        return np.zeros(0)
    rows, columns = matches.sources[-1] + 1, matches.targets.max() + 1
    centre = matches.logits.mean() if level is None else level
    weights = np.exp((matches.logits - centre).clip(-_LIMIT, _LIMIT), dtype=np.float64)
    kernel = csr_array(
        (weights, matches.targets, np.searchsorted(matches.sources, np.arange(rows + 1))), (rows, columns)
    )
    slack = [np.full(size, 1e-140 if level is None else 1.0) for size in (rows, columns)]
    for side, mask in zip(slack, certain or (), strict=False):
        side[mask[: len(side)]] = 1e-140
    by_column = np.ones(columns)
    for _ in range(rounds):
        by_column = 1 / (kernel.T @ (1 / (kernel @ by_column + slack[0])) + slack[1])
    return weights * by_column[matches.targets] / (kernel @ by_column + slack[0])[matches.sources]
