"""The pool of semi-supervised training: triples that might be true, labelled by teachers. It knows only train."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgx.data.graph import Graph

_MOST = 20_000_000  # candidates


class Pool(NamedTuple):
    triples: Tensor  # [n, 3]
    labels: Tensor  # the mean over teachers and passes
    variances: Tensor

    def surest(self, share: float) -> tuple[Tensor, Tensor]:
        """The share of the triples with the lowest variance, and their labels."""
        rows = self.variances.argsort(stable=True)[: max(1, round(share * len(self.labels)))]
        return self.triples[rows].long(), self.labels[rows]


def candidates(graph: Graph, per_fact: int) -> Tensor:
    """Training facts with one end replaced by an entity that some fact of the same relation has at that end."""
    rng, facts = np.random.default_rng(0), graph.splits["train"]
    facts = facts[np.lexsort(facts.T[[2, 0, 1]])]
    sizes = np.bincount(facts[:, 1])
    drawn = facts[rng.integers(len(facts), size=min(per_fact * len(facts), _MOST))]
    end, relation = 2 * rng.integers(2, size=len(drawn)), drawn[:, 1]
    drawn[np.arange(len(drawn)), end] = facts[sizes.cumsum()[relation] - 1 - rng.integers(sizes[relation]), end]
    return torch.from_numpy(drawn[~graph.in_train(drawn)])
