"""UBetaE (Xu et al., 2022)."""

import math

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from kgx.kernels.beta import beta_statistics
from kgx.kernels.comparisons import DOT
from kgx.models.base import Frame, Model, Rows

FLOOR = 0.05  # of α and β, as in BetaE


def shapes(weights: Rows) -> Rows:
    """[α, β] from unconstrained weights."""
    return functional.softplus(weights) + FLOOR


class UBetaE(Model):
    """An entity is `dim` independent Beta distributions: the score is −Σ w·KL(t‖p), with p the head as r transforms it.

    A relation is a Beta distribution too, which is added to the head's weights once a 2 × 2 matrix has mixed them. Its
    row holds that distribution, the matrices less the identity, and ln w.
    """

    comparison = DOT

    def __init__(self, frame: Frame, dim: PositiveInt, init_range: PositiveFloat = 0.1) -> None:
        super().__init__(frame, 2 * dim, 7 * dim)
        self.bound, self.unit = init_range, 1 / math.sqrt(dim)

    def initialise(self) -> None:
        nn.init.uniform_(self.entities.weight, -self.bound, self.bound)
        nn.init.zeros_(self.relations.weight)

    def transform(self, head: Rows, relation: Rows) -> tuple[Rows, Tensor]:
        """The shapes of p, and the weights w."""
        (a, b), (alpha, beta, aa, ab, ba, bb, log_weight) = head.chunk(2, 1), relation.chunk(7, 1)
        moved = torch.cat([alpha + a + aa * a + ab * b, beta + b + ba * a + bb * b], 1)
        return shapes(moved), self.unit * log_weight.exp()

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        # −KL(t‖p) = (α − 1)·E_t ln x + (β − 1)·E_t ln(1 − x) − E_t ln t(x) − ln B(α, β), with α and β those of p.
        target, weight = self.transform(head, relation)
        (a, b), (left, right, density) = (target - 1).chunk(2, 1), beta_statistics(target).chunk(3, 1)
        a, b = weight * a, weight * b
        return torch.cat([a, b, -weight, (weight * density - a * left - b * right).sum(1, keepdim=True)], 1)

    def key(self, rows: Rows) -> Rows:
        return functional.pad(beta_statistics(shapes(rows)), (0, 1), value=1.0)
