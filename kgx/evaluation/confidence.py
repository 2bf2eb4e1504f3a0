"""How near predicted confidences come to the true ones, and how well they order a query's tails."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kgx.data.corruption import negatives_of, up_to
from kgx.data.graph import Graph
from kgx.data.splitting import merge_repeats
from kgx.evaluation.metrics import Metrics


class Labelled(NamedTuple):
    """A split's facts, then its false triples."""

    triples: np.ndarray
    targets: np.ndarray
    is_fact: np.ndarray
    is_unseen: np.ndarray  # not in train

    @classmethod
    def of(cls, graph: Graph, split: str, frequent: bool) -> Labelled:
        facts, false = graph.splits[split], negatives_of(graph, split, frequent)
        triples = np.concatenate([facts, false])
        targets = np.concatenate([graph.values[split], np.zeros(len(false))])
        return cls(triples, targets, np.arange(len(triples)) < len(facts), ~graph.in_train(triples))


def errors(predicted: np.ndarray, rows: Labelled, bins: int) -> Metrics:
    """A metric that has no rows is left out."""
    gaps, metrics = predicted - rows.targets, {}
    for suffix, among in ("", np.ones(len(gaps), bool)), ("_unseen", rows.is_unseen):
        if (among & rows.is_fact).any():
            metrics[f"mse{suffix}"] = float(np.mean(gaps[among] ** 2))
            metrics[f"mae{suffix}"] = float(np.mean(np.abs(gaps[among])))
            metrics[f"mse_positive{suffix}"] = float(np.mean(gaps[among & rows.is_fact] ** 2))
    groups = reliability(predicted, rows.targets, bins).values()
    return metrics | {"ece": sum(g["rows"] * abs(g["predicted"] - g["observed"]) for g in groups) / len(gaps)}


def reliability(predicted: np.ndarray, targets: np.ndarray, bins: int) -> dict[str, Metrics]:
    """For each equal stretch of [0, 1] in which predictions fall: how many, their mean, and their targets' mean."""
    place = np.nan_to_num(predicted * bins).astype(int).clip(0, bins - 1)
    return {
        f"{n / bins:.3g} to {(n + 1) / bins:.3g}": {
            "rows": int((inside := place == n).sum()),
            "predicted": float(predicted[inside].mean(dtype=np.float64)),
            "observed": float(targets[inside].mean()),
        }
        for n in np.unique(place)
    }


def errors_by_relation(predicted: np.ndarray, rows: Labelled, relations: list[str]) -> dict[str, Metrics]:
    gaps, relation = predicted - rows.targets, rows.triples[:, 1]
    counts, squares, sizes = (np.bincount(relation, weights) for weights in (None, gaps**2, np.abs(gaps)))
    return {
        relations[n]: {"rows": int(counts[n]), "mse": squares[n] / counts[n], "mae": sizes[n] / counts[n]}
        for n in np.flatnonzero(counts)
    }


def ndcg(queries: np.ndarray, gains: np.ndarray, ranks: np.ndarray) -> float | None:
    """The mean over queries, for answers given as their query's number, their gain and their rank.

    The discount is convex, so tied answers at their mean rank gain no more than a random order would give them.
    """
    order = np.lexsort((-gains, queries))
    _, first, query = np.unique(queries[order], return_index=True, return_inverse=True)
    gains, best = gains[order], np.arange(len(order)) - first[query] + 1
    found, ideal = (np.bincount(query, gains / np.log2(1 + places)) for places in (ranks[order], best))
    return float(np.mean(found[ideal > 0] / ideal[ideal > 0])) if (ideal > 0).any() else None


def ndcg_forms(graph: Graph, split: str, rank_tails: Callable[[np.ndarray], np.ndarray]) -> Metrics:
    """Every form, from one ranking. `rank_tails` gives [n, 2] ranks: without the training tails, and among all."""

    def query_of(triples: np.ndarray) -> np.ndarray:
        return graph.codes(triples) // len(graph.entities)

    held, held_gains = merge_repeats(graph, split)
    known, known_gains = merge_repeats(graph, *up_to(split))
    asked = np.isin(query_of(known), query_of(held))
    known, known_gains = known[asked], known_gains[asked]
    ranks = rank_tails(known)
    held_ranks, unseen = ranks[np.searchsorted(graph.codes(known), graph.codes(held))], ~graph.in_train(held)
    forms = {
        "ndcg": (held, held_gains, held_ranks[:, 1]),
        "ndcg_unseen": (held[unseen], held_gains[unseen], held_ranks[unseen, 1]),
        "ndcg_filtered": (held[unseen], held_gains[unseen], held_ranks[unseen, 0]),
        "ndcg_all": (known, known_gains, ranks[:, 1]),
    }
    metrics = {
        name + suffix: ndcg(query_of(triples), np.exp2(gains) - 1 if suffix else gains, places)
        for suffix in ("", "_exp")
        for name, (triples, gains, places) in forms.items()
    }
    return {name: value for name, value in metrics.items() if value is not None}
