"""pRotatE (Sun et al., 2019)."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from kgx.kernels.comparisons import sine_distance
from kgx.models.base import Frame
from kgx.models.transe import TransE


class PRotatE(TransE):
    """RotatE with one modulus m for all entities: the score is −m·Σ|sin(θh + θr − θt)|, as in its authors' code.

    A weight of ρ = (margin + 2)/dim stands for the angle π. Entities start within ±`init_scale`·ρ, and m is learned
    from `modulus`·ρ.
    """

    def __init__(
        self, frame: Frame, dim: PositiveInt, init_scale: PositiveFloat = 1.0, modulus: PositiveFloat = 0.5
    ) -> None:
        super().__init__(frame, dim, init_scale)
        self.half_turn = (frame.margin + 2) / dim
        self.comparison = sine_distance(self.half_turn)
        self.modulus = nn.Parameter(torch.full((1, 1), modulus * self.half_turn))

    def initialise(self) -> None:
        super().initialise()
        nn.init.uniform_(self.relations.weight, -self.half_turn, self.half_turn)

    def rescale(self, scores: Tensor) -> Tensor:
        return self.modulus * scores
