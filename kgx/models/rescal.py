"""RESCAL (Nickel et al., 2011)."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Generator, Tensor, nn

from kgx.kernels.comparisons import DOT
from kgx.models.base import Frame, Rows
from kgx.models.matrices import MatrixModel


class RESCAL(MatrixModel):
    """A relation is a full bilinear form: the score is hᵀ·M·t. Weights start within ±`init_range`."""

    comparison = DOT

    def __init__(self, frame: Frame, dim: PositiveInt, init_range: PositiveFloat = 0.05) -> None:
        super().__init__(frame, dim)
        self.bound = init_range

    def initialise(self) -> None:
        for table in self.entities, self.relations:
            nn.init.uniform_(table.weight, -self.bound, self.bound)

    def build(self, anchors: Rows, ids: Tensor, tails: int, noise: Generator | None = None) -> tuple[Rows, None]:
        sides = zip(anchors.tensor_split([tails]), ids.tensor_split([tails]), (False, True), strict=True)
        return torch.cat([self.mapped(*side)[0] for side in sides if len(side[0])]), None
