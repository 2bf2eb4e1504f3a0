"""MR, MRR and Hits@N, overall and broken down."""

from collections.abc import Sequence

import numpy as np

from kgx.data.graph import Graph
from kgx.data.statistics import CARDINALITIES
from kgx.evaluation.ranking import Ranks

Metrics = dict[str, float]
Breakdown = dict[str, dict[str, Metrics]]
"""Metrics by kind of group, then by group."""


def summarise(ranks: np.ndarray, hits: Sequence[int]) -> Metrics:
    shares = {f"hits@{n}": float((ranks <= n).mean()) for n in hits}
    return {"mr": float(ranks.mean()), "mrr": float((1 / ranks).mean())} | shares


def retrieval(right: int, given: int, wanted: int) -> Metrics:
    """Of the answers `given`, so many were `right`, where so many were `wanted`."""
    return {
        "f1": 2 * right / max(1, given + wanted),
        "precision": right / max(1, given),
        "recall": right / max(1, wanted),
    }


def overall(ranks: Ranks, hits: Sequence[int]) -> Metrics:
    """The filtered metrics, then the raw ones as `raw_mrr` and so on."""
    raw = {f"raw_{name}": value for name, value in summarise(ranks.raw, hits).items()}
    return summarise(ranks.filtered, hits) | raw


def break_down(ranks: Ranks, hits: Sequence[int], triples: np.ndarray, graph: Graph) -> Breakdown:
    """Metrics of the triples' ranks by side, cardinality and relation, for the groups that have queries."""
    groupings: dict[str, tuple[np.ndarray, Sequence[str]]] = {
        **({"side": (np.array([[0], [1]]), ("tail", "head"))} if len(ranks.filtered) == 2 else {}),
        "cardinality": (graph.cardinalities[triples[:, 1]], CARDINALITIES),
        "relation": (triples[:, 1], graph.relations),
    }
    breakdown: Breakdown = {}
    for kind, (groups, names) in groupings.items():
        flat = np.broadcast_to(groups, ranks.filtered.shape).ravel()
        order = np.argsort(flat, kind="stable")
        present, starts = np.unique(flat[order], return_index=True)
        breakdown[kind] = {
            names[group]: {"queries": len(members)} | overall(Ranks(*(r.ravel()[members] for r in ranks)), hits)
            for group, members in zip(present, np.split(order, starts[1:]), strict=True)
        }
    return breakdown
