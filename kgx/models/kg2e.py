"""KG2E (He et al., 2015)."""

import math
from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from kgx.errors import UserError
from kgx.kernels.gaussians import ENERGIES
from kgx.kernels.rules import Bounds
from kgx.models.base import Frame, Model, Rows


class KG2E(Model):
    """Entities and relations are diagonal Gaussians, and the score is minus an energy between h − t and r.

    A row is the mean and then the variances. Every update leaves the mean within the unit ball, and the variances
    between the two bounds.
    """

    def __init__(
        self,
        frame: Frame,
        dim: PositiveInt,
        energy: Literal["kl", "symmetric_kl", "el"] = "kl",
        min_variance: PositiveFloat = 0.05,
        max_variance: PositiveFloat | Literal["auto"] = 5.0,
        init_scale: PositiveFloat = 1.0,
    ) -> None:
        if max_variance == "auto":  # a likelihood's logarithms turn each step's noise in the variances into a bias
            max_variance = min_variance * (1.1 if energy == "el" else 5)
        if min_variance > max_variance:
            raise UserError("model.min_variance must not be above model.max_variance.")
        super().__init__(frame, 2 * dim, 2 * dim)
        self.comparison, self.bound = ENERGIES[energy], init_scale / math.sqrt(dim)
        self.entities.bounds = self.relations.bounds = Bounds(dim, 1.0, min_variance, max_variance)
        self.is_likelihood = energy == "el"
        if self.is_likelihood:
            self.least_distance = dim / 2 * math.log(2 * math.pi * 3 * min_variance)

    def initialise(self) -> None:
        """Variances start where they add least to the energy. For a divergence, a relation's is two entities'."""
        least = self.entities.bounds.low
        for table, variance in (self.entities, least), (self.relations, least if self.is_likelihood else 2 * least):
            means, variances = table.weight.detach().chunk(2, 1)
            nn.init.uniform_(means, -self.bound, self.bound)
            variances.fill_(variance)

    def tail_query(self, head: Rows, relation: Rows, sign: int = 1) -> Rows:
        (mean, variance), (shift, spread) = head.chunk(2, 1), relation.chunk(2, 1)
        variances = [variance + spread] if self.is_likelihood else [variance, 1 / spread]
        return torch.cat([mean - sign * shift, *variances], 1)

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return self.tail_query(tail, relation, -1)

    def positions(self) -> Rows:
        return self.entities.weight.chunk(2, 1)[0]

    def uncertainties(self) -> dict[str, Tensor]:
        """The geometric mean of the variances, whose log is the paper's log-determinant over `dim`."""
        tables = {"entities": self.entities, "relations": self.relations}
        return {kind: table.weight.chunk(2, 1)[1].log().mean(1).exp() for kind, table in tables.items()}
