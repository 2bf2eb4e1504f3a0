"""TransH (Wang et al., 2014)."""

from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from kgx.kernels.comparisons import NORMS
from kgx.kernels.projections import on_hyperplane
from kgx.models.base import Frame, Model, Rows


class TransH(Model):
    """A translation within the relation's hyperplane: the score is −‖h⊥ + r − t⊥‖, where x⊥ = x − (w·x)w and ‖w‖ = 1.

    A relation's row is r and then w before it is normalised. The norm is L1, or with `norm=2` the squared L2.
    """

    def __init__(
        self, frame: Frame, dim: PositiveInt, norm: Literal[1, 2] = 1, init_scale: PositiveFloat = 1.0
    ) -> None:
        super().__init__(frame, dim, 2 * dim)
        self.bound = init_scale * ((frame.margin + 2) / dim) ** (1 / norm)
        self.comparison = on_hyperplane(NORMS[norm])

    def initialise(self) -> None:
        for table in self.entities, self.relations:
            nn.init.uniform_(table.weight, -self.bound, self.bound)

    def tail_query(self, head: Rows, relation: Rows, sign: int = 1) -> Rows:
        shift, normal = relation.chunk(2, 1)
        normal = functional.normalize(normal)
        return torch.cat([head - (head * normal).sum(1, keepdim=True) * normal + sign * shift, normal], 1)

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return self.tail_query(tail, relation, -1)
