"""The point estimate that BCTF is compared with."""

from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from kgx.clustering.factorised import Factorised
from kgx.clustering.models.base import Domain
from kgx.data.dataset import Arrays
from kgx.data.observations import Cells
from kgx.errors import UserError

_PENALTIES = {"gaussian": (3.0, 10.0, 30.0), "logistic": (0.1, 0.5, 2.5)}


class MAP(Factorised):
    """The likeliest factors under one Gaussian prior. Validation picks an `auto` penalty among three."""

    is_sampled = False

    def __init__(
        self,
        domain: Domain,
        dim: PositiveInt = 20,
        likelihood: Literal["gaussian", "logistic"] = "gaussian",
        penalty: PositiveFloat | Literal["auto"] = "auto",
    ) -> None:
        super().__init__(domain, dim)
        self.is_logistic = likelihood == "logistic"
        if self.is_logistic and not domain.within_unit:
            raise UserError("model.likelihood=logistic needs values from 0 to 1.")
        self.penalties = _PENALTIES[likelihood] if penalty == "auto" else (penalty,)

    def chains(self, asked: int) -> int:
        return len(self.penalties)

    def observe(self, cells: Cells) -> None:
        super().observe(cells)
        if self.is_logistic:
            mean = self.units[0].clip(1e-6, 1 - 1e-6)
            self.units, self.values = np.array([np.log(mean / (1 - mean)), 1.0]), self.tensor(cells.values).double()

    def start(self, chain: int, rng: np.random.Generator) -> Arrays:
        return self.arrays(self.random_factors(rng)) | {"penalty": np.array([self.penalties[chain]])}

    def sweep(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        factors = self.factors(state)
        fitted = self.likelihood.fit(factors)
        if self.is_logistic:  # its loss lies below a parabola of curvature ¼, whose lowest point is the aim
            self.likelihood.aim(fitted + 4 * (self.values - (fitted + self.units[0]).sigmoid()))
        return state | self.arrays(self.descend(factors, state["penalty"][0], 4.0 if self.is_logistic else 1.0))

    def link(self, products: Tensor, sample: Arrays) -> Tensor:
        values = super().link(products, sample)
        return values.sigmoid_() if self.is_logistic else values
