"""False triples for evaluation, made from true ones."""

import numpy as np

from kgx.data.graph import SPLITS, Graph

_TRIES = 30


def corrupt(graph: Graph, facts: np.ndarray, known: np.ndarray, frequent: bool, seed: int) -> np.ndarray:
    """Each fact with its head or its tail replaced, so that it is none of the `known`. On a full graph, fewer.

    A `frequent` replacement is the same end of a random training fact, so that being well known gives no fact away.
    """
    rng, train = np.random.default_rng(seed), graph.splits["train"]
    false, taken, left = facts.copy(), np.sort(graph.codes(known)), np.arange(len(facts))
    for attempt in range(_TRIES):
        end = 2 * rng.integers(2, size=len(left))
        false[left] = facts[left]
        if frequent and attempt < _TRIES // 2:
            false[left, end] = train[rng.integers(len(train), size=len(left)), end]
        else:
            false[left, end] = rng.integers(len(graph.entities), size=len(left))
        codes = graph.codes(false[left])
        left = left[taken[np.searchsorted(taken, codes).clip(max=len(taken) - 1)] == codes]
    return np.delete(false, left, 0)


def up_to(split: str) -> list[str]:
    """The splits whose facts evaluation may know. Nothing about validation depends on the test split."""
    return list(SPLITS[: SPLITS.index(split) + 1])


def negatives_of(graph: Graph, split: str, frequent: bool) -> np.ndarray:
    """The split's own false triples, or else one for each of its facts, the same for every run."""
    if split in graph.negatives:
        return graph.negatives[split]
    known = graph.triples if split == "test" else np.concatenate([graph.splits[earlier] for earlier in up_to(split)])
    return corrupt(graph, graph.splits[split], known, frequent, seed=SPLITS.index(split))
