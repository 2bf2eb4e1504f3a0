"""DistMult (Yang et al., 2015)."""

from pydantic import PositiveFloat, PositiveInt
from torch import nn

from kgx.kernels.comparisons import DOT
from kgx.models.base import Frame, Model, Rows


class DistMult(Model):
    """A relation is a diagonal bilinear form: the score is Σ h·r·t. Weights start within ±`init_range`."""

    comparison = DOT

    def __init__(self, frame: Frame, dim: PositiveInt, init_range: PositiveFloat = 0.01) -> None:
        super().__init__(frame, dim, dim)
        self.bound = init_range

    def initialise(self) -> None:
        for table in self.entities, self.relations:
            nn.init.uniform_(table.weight, -self.bound, self.bound)

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        return head * relation

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return tail * relation

    def relation_query(self, head: Rows, tail: Rows) -> Rows:
        return head * tail
