"""RotatE (Sun et al., 2019)."""

import math

from pydantic import PositiveFloat, PositiveInt
from torch import nn

from kgx.kernels.comparisons import MODULUS
from kgx.models.base import Frame, Model, Rows, multiply


class RotatE(Model):
    """A relation rotates each complex coordinate: the score is −Σ|h·exp(iθ) − t|.

    A relation weight of ρ = (margin + 2)/dim stands for the angle π, so one learning rate suits both tables. Entities
    start within ±`init_scale`·ρ.
    """

    comparison = MODULUS

    def __init__(self, frame: Frame, dim: PositiveInt, init_scale: PositiveFloat = 1.0) -> None:
        super().__init__(frame, 2 * dim, dim)
        self.half_turn = (frame.margin + 2) / dim
        self.bound = init_scale * self.half_turn

    def initialise(self) -> None:
        nn.init.uniform_(self.entities.weight, -self.bound, self.bound)
        nn.init.uniform_(self.relations.weight, -self.half_turn, self.half_turn)

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        angle = relation * (math.pi / self.half_turn)
        return multiply(head, angle.cos(), angle.sin())

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return self.tail_query(tail, -relation)
