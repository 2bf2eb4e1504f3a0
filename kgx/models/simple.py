"""SimplE (Kazemi and Poole, 2018)."""

from pydantic import PositiveFloat, PositiveInt

from kgx.models.base import Frame, Rows
from kgx.models.distmult import DistMult


class SimplE(DistMult):
    """An entity has a vector as a head and one as a tail, and a relation one each way: ½Σ(h₁·r₁·t₂ + t₁·r₂·h₂)."""

    def __init__(self, frame: Frame, dim: PositiveInt, init_range: PositiveFloat = 0.01) -> None:
        super().__init__(frame, 2 * dim, init_range)

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        return _swapped(head * relation) / 2

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return _swapped(tail) * relation / 2

    def relation_query(self, head: Rows, tail: Rows) -> Rows:
        return self.head_query(tail, head)


def _swapped(rows: Rows) -> Rows:
    return rows.roll(rows.shape[1] // 2, 1)
