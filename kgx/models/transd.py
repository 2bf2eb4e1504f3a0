"""TransD (Ji et al., 2015)."""

from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn

from kgx.kernels.comparisons import NORMS
from kgx.kernels.projections import dynamically_mapped
from kgx.models.base import Frame, Model, Rows


class TransD(Model):
    """The entity and the relation build the map together: the score is −‖h⊥ + r − t⊥‖, where x⊥ = x + (xₚ·x)rₚ.

    A row is the vector and then its projection vector. The norm is L1, or with `norm=2` the squared L2.
    """

    def __init__(
        self, frame: Frame, dim: PositiveInt, norm: Literal[1, 2] = 1, init_scale: PositiveFloat = 1.0
    ) -> None:
        super().__init__(frame, 2 * dim, 2 * dim)
        self.bound = init_scale * ((frame.margin + 2) / dim) ** (1 / norm)
        self.comparison = dynamically_mapped(NORMS[norm])

    def initialise(self) -> None:
        for table in self.entities, self.relations:
            nn.init.uniform_(table.weight, -self.bound, self.bound)

    def tail_query(self, head: Rows, relation: Rows, sign: int = 1) -> Rows:
        (point, own), (shift, direction) = head.chunk(2, 1), relation.chunk(2, 1)
        return torch.cat([point + (point * own).sum(1, keepdim=True) * direction + sign * shift, direction], 1)

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return self.tail_query(tail, relation, -1)

    def positions(self) -> Rows:
        return self.entities.weight.chunk(2, 1)[0]
