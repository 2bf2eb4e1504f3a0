"""Drawing a set of factors from their Gaussian conditionals, given Σ x·xᵀ and Σ t·x over each one's cells."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

_TOLERANCE = 1e-3  # of an iterative solution's residual, in standard deviations

type _Map = Callable[[Tensor], Tensor]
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
        """The mode under perturbed data and a perturbed prior is a draw."""
        shape, left, right = self.moment.shape, self.left / noise, self.right
        (alpha, u), (beta, v) = torch.linalg.eigh(left), torch.linalg.eigh(right)
        spectrum, diagonal = alpha.relu().outer(beta.relu()), left.diag().outer(right.diag())
        means, precisions = (values[prior.groups].view(shape) for values in prior[:2])
        shocks = precisions.sqrt() * normal(shape) + u @ (spectrum.sqrt() * normal(shape)) @ v.T
        # The inverse is known where a prior is the same for all coordinates. Scaling that to the true diagonal keeps it
        # close even where the prior pins most of them, and its precisions span twelve orders of magnitude.
        variances = 1 / (diagonal + precisions)
        typical = (precisions * variances).mean((1, 2), keepdim=True) / variances.mean((1, 2), keepdim=True)
        scale, inverse = ((diagonal + typical) * variances).sqrt(), 1 / (spectrum + typical)
        return _conjugate_gradients(
            lambda x: (left @ x @ right).addcmul_(precisions, x),
            lambda x: (u @ (u.T @ (scale * x) @ v).mul_(inverse) @ v.T).mul_(scale),
            self.moment / noise + precisions * means + shocks,
        ).flatten(1)


def _conjugate_gradients(times: _Map, roughly_inverse: _Map, aim: Tensor) -> Tensor:
    """The x with times(x) = aim, for positive definite maps."""
    x, residual = torch.zeros_like(aim), aim.clone()
    direction = roughly_inverse(residual)
    error = (residual * direction).mean().item()
    while error > _TOLERANCE**2:
        image = times(direction)
        step = error / (direction * image).mean().item()
        x.add_(direction, alpha=step)
        wanted = roughly_inverse(residual.sub_(image, alpha=step))
        earlier, error = error, (residual * wanted).mean().item()
        direction = wanted.add_(direction, alpha=error / earlier)
    return x
