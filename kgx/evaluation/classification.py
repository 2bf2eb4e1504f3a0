"""Calling triples true or false, by a threshold for each relation (Socher et al., 2013)."""

from typing import NamedTuple

import numpy as np

from kgx.evaluation.metrics import Metrics, retrieval

_FOLDS = 5


class Scored(NamedTuple):
    relations: np.ndarray
    scores: np.ndarray
    is_true: np.ndarray

    def where(self, rows: np.ndarray) -> Scored:
        return Scored(*(column[rows] for column in self))


class Decided(NamedTuple):
    relations: np.ndarray
    is_called: np.ndarray
    is_true: np.ndarray

    def metrics(self) -> Metrics:
        counts = (int(rows.sum()) for rows in (self.is_called & self.is_true, self.is_called, self.is_true))
        return {"accuracy": float((self.is_called == self.is_true).mean())} | retrieval(*counts)

    def by_relation(self, names: list[str]) -> dict[str, Metrics]:
        groups = {
            names[n]: Decided(*(column[self.relations == n] for column in self)) for n in np.unique(self.relations)
        }
        return {name: {"triples": len(group.is_true)} | group.metrics() for name, group in groups.items()}


class Thresholds(NamedTuple):
    own: dict[int, float]
    common: float  # for a relation that had no true triple to choose on, or no false one

    @classmethod
    def of(cls, rows: Scored) -> Thresholds:
        order = np.argsort(rows.relations, kind="stable")
        relations, starts = np.unique(rows.relations[order], return_index=True)
        groups = zip(relations.tolist(), map(rows.where, np.split(order, starts[1:])), strict=False)
        return cls({n: _best(group) for n, group in groups if 0 < group.is_true.mean() < 1}, _best(rows))

    def decide(self, rows: Scored) -> Decided:
        """A NaN is never called rightly."""
        thresholds = np.array([self.own.get(relation, self.common) for relation in rows.relations.tolist()])
        return Decided(
            rows.relations, np.where(np.isnan(rows.scores), ~rows.is_true, rows.scores > thresholds), rows.is_true
        )


def _best(rows: Scored) -> float:
    """The threshold, midway between two different scores, that calls the most triples rightly."""
    levels, level = np.unique(np.nan_to_num(rows.scores).astype(np.float64), return_inverse=True)
    gains = np.append(0, np.bincount(level, np.where(rows.is_true, -1, 1)).cumsum())
    best = np.flatnonzero(gains == gains.max())
    return float(np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])[best[len(best) // 2]])


def cross_validated(rows: Scored) -> Decided:
    """Each triple called by thresholds that were chosen without it, so that validation does not flatter."""
    fold, is_called = np.random.default_rng(0).permutation(len(rows.scores)) % _FOLDS, np.zeros_like(rows.is_true)
    for n in np.unique(fold):
        is_called[fold == n] = Thresholds.of(rows.where(fold != n)).decide(rows.where(fold == n)).is_called
    return Decided(rows.relations, is_called, rows.is_true)
