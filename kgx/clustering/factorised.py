"""What the models t ≈ aᵀ·R·b share: their factors, the MAP estimate, and predicting from a sample."""

import numpy as np
import torch
from torch import Tensor

from kgx.clustering.conditionals import Prior
from kgx.clustering.likelihoods import Dense, Factors, Likelihood, Sparse, predict
from kgx.clustering.models.base import Domain, Relational
from kgx.data.dataset import Arrays
from kgx.data.observations import Cells


class Factorised(Relational):
    """Values are centred and scaled to unit variance; `units` in a state holds the centre and the scale."""

    def __init__(self, domain: Domain, dim: int) -> None:
        super().__init__(domain)
        self.dim = dim

    def observe(self, cells: Cells) -> None:
        triples, domain = self.tensor(np.ascontiguousarray(cells.triples)), self.domain
        self.likelihood: Likelihood = Dense(triples, *domain[:2]) if domain.is_dense else Sparse(triples, self.dim)
        self.units = np.array([cells.values.mean(dtype=np.float64), cells.values.std(dtype=np.float64) or 1.0])
        self.values = self.tensor((cells.values - self.units[0]) / self.units[1])
        self.likelihood.aim(self.values)

    def factors(self, state: Arrays) -> Factors:
        return Factors(*(self.tensor(state[name]) for name in Factors._fields))

    def arrays(self, factors: Factors) -> Arrays:
        return {name: rows.cpu().numpy() for name, rows in factors._asdict().items()} | {"units": self.units}

    def random_factors(self, rng: np.random.Generator) -> Factors:
        (entities, relations), dim = self.domain[:2], self.dim
        shapes = (entities, dim), (entities, dim), (relations, dim**2)
        return Factors(*(self.tensor(rng.normal(0, dim ** (-1 / 3), shape)) for shape in shapes))

    def descend(self, factors: Factors, penalty: float, noise: float = 1.0) -> Factors:
        """One round of alternating least squares, under `penalty` times the sum of all squared weights."""
        for which, rows in enumerate(factors):
            zeros, one_group = torch.zeros_like(rows[:1]), rows.new_zeros(len(rows), dtype=torch.int64)
            prior = Prior(zeros, zeros + penalty, one_group)
            best = self.likelihood.evidence(factors, which).draw(noise, prior, rows.new_zeros)
            factors = factors.replacing(which, best)
        # Scaling one factor up and another down changes no prediction, and equal norms have the least penalty.
        norms = torch.stack([rows.norm() for rows in factors]).clamp(min=1e-30)
        return Factors(*(rows * (norms.log().mean().exp() / norm) for rows, norm in zip(factors, norms, strict=True)))

    def sample(self, state: Arrays) -> Arrays:
        return state | {name: state[name].astype(np.float32) for name in Factors._fields}

    def predict(self, sample: Arrays, triples: Tensor) -> Tensor:
        return self.link(predict(self.factors(sample), triples), sample)

    def predict_all(self, sample: Arrays, anchors: Tensor, relations: Tensor, asks_tail: bool) -> Tensor:
        left, right, matrices = self.factors(sample)
        matrices = matrices[relations].view(-1, self.dim, self.dim)
        given, matrices, others = (left, matrices, right) if asks_tail else (right, matrices.mT, left)
        return self.link((given[anchors, None] @ matrices)[:, 0] @ others.T, sample)

    def link(self, products: Tensor, sample: Arrays) -> Tensor:
        return products.mul_(float(sample["units"][1])).add_(float(sample["units"][0]))
