"""A table's gradient, kept as the recipe for its rows instead of as a tensor of the table's size."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from kgx.kernels.comparisons import Comparison


class Candidates(NamedTuple):
    """The entities that a batch of queries is scored against: each query's own, then those that all share."""

    own: Tensor  # [queries, n]
    shared: Tensor  # [m]

    def flat(self) -> Tensor:
        """[queries, n + m]."""
        return torch.cat([self.own, self.shared.expand(len(self.own), -1)], 1)


@dataclass
class Pairs:
    """Scored pairs, with the loss's derivative by each score. Pairs of weight zero cost nothing."""

    comparison: Comparison
    queries: Tensor  # [queries, columns]
    keys: Tensor  # [entities, columns]
    candidates: Candidates
    weights: Tensor  # [queries, n + m]
    order: Any = None  # what a path works out once for both gradients


@dataclass
class Gradient:
    """What one backward pass sent to a table: gradients of looked-up rows, and pairs whose keys are its rows."""

    ids: list[Tensor] = field(default_factory=list)  # each [n]
    rows: list[Tensor] = field(default_factory=list)  # each [n, columns]
    pairs: Pairs | None = None
