"""Drawing a set of factors from their Gaussian conditionals, given Σ x·xᵀ and Σ t·x over each one's cells."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

_TOLERANCE = 1e-4  # of an iterative solution's residual, in standard deviations

type Normal = Callable[[torch.Size], Tensor]
"""Standard normal numbers of a shape. With zeros in their place, a draw is the mode."""


class Prior(NamedTuple):
    means: Tensor  # [groups, size]
    precisions: Tensor
    groups: Tensor  # [n]


class Grams(NamedTuple):
    gram: Tensor  # [n, size, size], or [1, size, size] if all have the same
    moment: Tensor  # [n, size]

    def draw(self, noise: float, prior: Prior, normal: Normal) -> Tensor:
        means, precisions, groups = prior
        linear, shocks = self.moment / noise + (means * precisions)[groups], normal(self.moment.shape)

        def drawn(gram: Tensor, diagonal: Tensor, linear: Tensor, shocks: Tensor) -> Tensor:
            factor = torch.linalg.cholesky(gram / noise + torch.diag_embed(diagonal))
            whitened = torch.linalg.solve_triangular(factor, linear, upper=False)
            return torch.linalg.solve_triangular(factor.mT, whitened + shocks, upper=True)

        if len(self.gram) == len(linear):
            return drawn(self.gram, precisions[groups], linear[..., None], shocks[..., None])[..., 0]
        out = torch.empty_like(linear)
        for group in groups.unique():
            rows = groups == group
            out[rows] = drawn(self.gram[0], precisions[group], linear[rows].T, shocks[rows].T).T
        return out


class Kronecker(NamedTuple):
    """Of matrices whose one Gram matrix is `left` ⊗ `right`. A step takes dim³, where factorising it takes dim⁶."""

    left: Tensor  # [dim, dim]
    right: Tensor
    moment: Tensor  # [n, dim, dim]

    def draw(self, noise: float, prior: Prior, normal: Normal) -> Tensor:
        """The mode under perturbed data and a perturbed prior is a draw. It is found along the data's own axes."""
        shape = self.moment.shape
        (alpha, u), (beta, v) = torch.linalg.eigh(self.left), torch.linalg.eigh(self.right)
        of_data = alpha.relu().outer(beta.relu()) / noise
        means, of_prior = (values[prior.groups].view(shape) for values in prior[:2])
        linear = self.moment / noise + of_prior * means + of_prior.sqrt() * normal(shape)
        linear = u.T @ linear @ v + of_data.sqrt() * normal(shape)
        spread = (of_data + u.square().T @ of_prior @ v.square()).rsqrt()

        def precision(standardised: Tensor) -> Tensor:
            x = spread * standardised
            return spread * (u.T @ (of_prior * (u @ x @ v.T)) @ v).addcmul_(of_data, x)

        return (u @ (spread * _conjugate_gradients(precision, spread * linear)) @ v.T).flatten(1)


def _conjugate_gradients(times: Callable[[Tensor], Tensor], aim: Tensor) -> Tensor:
    """The x with times(x) = aim, for a positive definite map."""
    x, residual, direction = torch.zeros_like(aim), aim.clone(), aim
    error = residual.square().mean().item()
    while error > _TOLERANCE**2:
        image = times(direction)
        step = error / (direction * image).mean().item()
        x.add_(direction, alpha=step)
        earlier, error = error, residual.sub_(image, alpha=step).square().mean().item()
        direction = residual.add(direction, alpha=error / earlier)
    return x
