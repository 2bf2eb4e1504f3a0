"""Losses [queries] from scores [queries, 1 + negatives], whose first column is the true answer's."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from kgx.models.base import IGNORED

Loss = Callable[[Tensor, Any, float], Tensor]


class _Masked(torch.autograd.Function):
    """No loss has a slope at `IGNORED`, so the gradient passes as it is."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, ignored: Tensor, shifts: Tensor | None) -> Tensor:
        return (scores.clone() if shifts is None else scores + shifts).masked_fill_(ignored, IGNORED)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return gradient, None, None


def masked(scores: Tensor, ignored: Tensor, shifts: Tensor | None = None) -> Tensor:
    """The scores as a loss takes them, with `shifts` [candidates] added."""
    return _Masked.apply(scores, ignored, shifts)


class _CrossEntropy(torch.autograd.Function):
    """The softmax, less one for the answer, is the slope: half the passes over the scores that torch's own takes."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor) -> Tensor:
        shares = scores.softmax(1)
        losses = scores.amax(1) - shares.amax(1).log() - scores[:, 0]
        shares[:, 0] -= 1
        ctx.save_for_backward(shares)
        return losses

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return ctx.saved_tensors[0] * gradient[:, None]


def _split(scores: Tensor) -> tuple[Tensor, ...]:
    return scores.split([1, scores.shape[1] - 1], 1)


def _counted(negative: Tensor) -> Tensor:
    return (negative > IGNORED / 2).sum(1, keepdim=True)


def self_adversarial(scores: Tensor, margin: float, temperature: float) -> Tensor:
    """Logistic loss about the margin, with negatives weighted by a softmax of their scores (Sun et al., 2019)."""
    positive, negative = _split(scores + margin)
    fixed = negative.detach()
    weights = torch.softmax(temperature * fixed, 1) if temperature else 1 / _counted(fixed).clamp(min=1)
    return (functional.softplus(-positive[:, 0]) + (weights * functional.softplus(negative)).sum(1)) / 2


def margin_ranking(scores: Tensor, margin: float | Tensor, temperature: float) -> Tensor:
    """The mean amount by which a negative comes within the margin of the answer (Bordes et al., 2013)."""
    positive, negative = _split(scores)
    return (functional.relu(margin - positive + negative) / _counted(negative).clamp(min=1)).sum(1)


def softplus(scores: Tensor, margin: float, temperature: float) -> Tensor:
    """Logistic loss about the margin. The negatives together count as much as the answer, however many they are."""
    return self_adversarial(scores, margin, temperature=0.0)


def cross_entropy(scores: Tensor, margin: float, temperature: float) -> Tensor:
    """Minus the log of the answer's share of a softmax over it and its negatives."""
    return _CrossEntropy.apply(scores if temperature == 1 else temperature * scores)


LOSSES: dict[str, Loss] = {
    "self_adversarial": self_adversarial,
    "margin": margin_ranking,
    "softplus": softplus,
    "cross_entropy": cross_entropy,
}
