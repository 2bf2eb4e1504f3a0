"""TransE (Bordes et al., 2013)."""

from pydantic import PositiveFloat, PositiveInt
from torch import nn

from kgx.kernels.comparisons import L1
from kgx.models.base import Frame, Model, Rows


class TransE(Model):
    """A relation is a translation: the score is −‖h + r − t‖₁.

    Weights start within ±`init_scale`·(margin + 2)/dim, so that distances start near the margin.
    """

    comparison = L1

    def __init__(self, frame: Frame, dim: PositiveInt, init_scale: PositiveFloat = 1.0) -> None:
        super().__init__(frame, dim, dim)
        self.bound = init_scale * (frame.margin + 2) / dim

    def initialise(self) -> None:
        for table in self.entities, self.relations:
            nn.init.uniform_(table.weight, -self.bound, self.bound)

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        return head + relation

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return tail - relation

    def relation_query(self, head: Rows, tail: Rows) -> Rows:
        return tail - head
