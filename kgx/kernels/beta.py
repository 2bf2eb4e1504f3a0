"""The expectations under Beta distributions from which their KL divergences follow by a dot product.

torch computes the digamma function a number at a time. On the CPU, one vector loop gives all that a row needs, from
Stirling's series after four steps of the recurrence Γ(x + 1) = x·Γ(x).
"""

import math
from typing import Any

import torch
from torch import Tensor

from kgx.kernels.jit import Array, Thread, inlined, is_fused, parallel, share
from kgx.kernels.lanes import LANES, load, store


def beta_statistics(shapes: Tensor) -> Tensor:
    """From rows [α, β] to rows [E ln x, E ln(1 − x), E ln p(x)], each of which is a stretch of coordinates."""
    if is_fused(shapes):
        return _Statistics.apply(shapes.contiguous())
    a, b = shapes.chunk(2, 1)
    return torch.cat(_statistics(a, b, *((torch.lgamma(x), torch.digamma(x)) for x in (a, b, a + b))), 1)


@inlined
def _statistics(a: Tensor, b: Tensor, of_a: Any, of_b: Any, of_sum: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Each `of` is ln Γ and its slope, at α, at β and at their sum."""
    left, right = of_a[1] - of_sum[1], of_b[1] - of_sum[1]
    return left, right, (a - 1) * left + (b - 1) * right - (of_a[0] + of_b[0] - of_sum[0])


@inlined
def _log_gamma_and_digamma(x: Tensor) -> tuple[Tensor, Tensor]:
    outer, inner = x * (x + 3), (x + 1) * (x + 2)
    y = x + 4
    log, inverse = torch.log(y), 1 / y
    square = inverse * inverse
    stirling = (y - 0.5) * log - y + math.log(2 * math.pi) / 2 + inverse * (1 / 12 - square * (1 / 360 - square / 1260))
    slope = log - 0.5 * inverse - square * (1 / 12 - square * (1 / 120 - square * (1 / 252)))
    return stirling - torch.log(outer * inner), slope - (2 * x + 3) * (outer + inner) / (outer * inner)


@inlined
def _trigamma(x: Tensor) -> Tensor:
    a, b, c, d, inverse = 1 / x, 1 / (x + 1), 1 / (x + 2), 1 / (x + 3), 1 / (x + 4)
    square = inverse * inverse
    return (
        a * a + b * b + c * c + d * d + inverse + square * (0.5 + inverse * (1 / 6 - square * (1 / 30 - square / 42)))
    )


@parallel
def _forward(thread: Thread, shapes: Array, out: Array) -> None:
    width = shapes.shape[1] // 2
    first, last = share(len(shapes), thread)
    for row in range(first, last):
        for j in range(0, width, LANES):
            count = min(LANES, width - j)
            a, b = load(shapes, row, j, count, 2)
            gammas = _log_gamma_and_digamma(a), _log_gamma_and_digamma(b), _log_gamma_and_digamma(a + b)
            left, right, density = _statistics(a, b, gammas[0], gammas[1], gammas[2])
            store(out, row, j, count, left)
            store(out, row, width + j, count, right)
            store(out, row, 2 * width + j, count, density)


@parallel
def _backward(thread: Thread, shapes: Array, gradient: Array, out: Array) -> None:
    width = shapes.shape[1] // 2
    first, last = share(len(shapes), thread)
    for row in range(first, last):
        for j in range(0, width, LANES):
            count = min(LANES, width - j)
            a, b = load(shapes, row, j, count, 2)
            left, right, density = load(gradient, row, j, count, 3)
            left, right = left + (a - 1) * density, right + (b - 1) * density
            both = (left + right) * _trigamma(a + b)
            store(out, row, j, count, left * _trigamma(a) - both)
            store(out, row, width + j, count, right * _trigamma(b) - both)


class _Statistics(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, shapes: Tensor) -> Tensor:
        ctx.save_for_backward(shapes)
        out = shapes.new_empty(len(shapes), shapes.shape[1] // 2 * 3)
        _forward(shapes, out)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        out = torch.empty_like(ctx.saved_tensors[0])
        _backward(ctx.saved_tensors[0], gradient.contiguous(), out)
        return out
