"""ComplEx (Trouillon et al., 2016)."""

from pydantic import PositiveFloat, PositiveInt

from kgx.models.base import Frame, Rows, multiply
from kgx.models.distmult import DistMult


class ComplEx(DistMult):
    """DistMult over the complex numbers: the score is Re Σ h·r·conj(t)."""

    parts = 2

    def __init__(self, frame: Frame, dim: PositiveInt, init_range: PositiveFloat = 0.01) -> None:
        super().__init__(frame, 2 * dim, init_range)

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        return multiply(head, *relation.chunk(2, 1))

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        real, imaginary = relation.chunk(2, 1)
        return multiply(tail, real, -imaginary)

    def relation_query(self, head: Rows, tail: Rows) -> Rows:
        return self.head_query(tail, head)
