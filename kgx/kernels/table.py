"""An embedding table whose lookups, comparisons and updates cost what they touch, not what the table holds."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from kgx.kernels import reference
from kgx.kernels.comparisons import DOT, Comparison
from kgx.kernels.gradient import Candidates, Gradient, Pairs
from kgx.kernels.jit import is_fused
from kgx.kernels.lanes import HAS_BFLOAT16
from kgx.kernels.paths import path_of
from kgx.kernels.rules import FREE, Moments, Rule

_NEGLIGIBLE = 1e-15  # a pair's weight. Smaller ones move nothing, and their squares are slow subnormal numbers.


class Table(nn.Module):
    """One row per entity or relation.

    A backward pass leaves `weight.grad` alone and notes what reached the table in `gradient`. `descend` spends that
    on a row-sparse update; `densify` turns it into `weight.grad` for an ordinary torch optimiser.
    """

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight)
        self.gradient = Gradient()
        self.bounds = FREE
        self.is_coarse = False  # whether products with shared candidates may be rounded to bfloat16

    def __len__(self) -> int:
        return len(self.weight)

    def forward(self, ids: Tensor) -> Tensor:
        """The rows [n, columns] of the ids [n]."""
        return _Lookup.apply(self.weight, self, ids)

    def compare(self, comparison: Comparison, queries: Tensor, candidates: Candidates) -> Tensor:
        """The scores [queries, own + shared] of queries against candidate rows. One call per backward pass."""
        return _with_product(queries, self.weight, self, comparison, candidates)

    @torch.no_grad()
    def descend(self, moments: Moments, rule: Rule, lr: float | Tensor) -> None:
        """Take one optimiser step on the rows that the last backward pass touched."""
        if self.weight.grad is not None:  # a penalty on the whole table touches every row
            self.gradient.ids.append(torch.arange(len(self), device=self.weight.device))
            self.gradient.rows.append(self.weight.grad)
            self.weight.grad = None
        gradient, self.gradient = self.gradient, Gradient()
        if gradient.ids or gradient.pairs:
            path_of(self.weight).descend(self.weight, gradient, moments, rule, lr, self.bounds)

    def densify(self) -> None:
        """Add the noted gradient to `weight.grad`."""
        if self.weight.grad is None:
            self.weight.grad = torch.zeros_like(self.weight)
        gradient, self.gradient = self.gradient, Gradient()
        add_up(gradient, self.weight.grad)

    @torch.no_grad()
    def constrain(self) -> None:
        """Bring every row within the `bounds`, as `descend` does for those it moves."""
        if self.bounds != FREE:
            self.weight.copy_(reference.bounded(self.weight, self.bounds))


@torch.no_grad()
def add_up(gradient: Gradient, out: Tensor) -> None:
    """Add a table's gradient to a tensor of the table's shape."""
    if gradient.ids or gradient.pairs:
        path_of(out).descend(out, gradient, Moments.start(out, Rule()), Rule(), lr=-1.0)


def compare(comparison: Comparison, queries: Tensor, keys: Tensor, candidates: Candidates) -> Tensor:
    """`Table.compare` for keys that were computed. Their gradient is an ordinary tensor, so calls may be many."""
    return _with_product(queries, keys.contiguous(), None, comparison, candidates)


@torch.no_grad()
def compare_all(comparison: Comparison, queries: Tensor, keys: Tensor, out: Tensor) -> Tensor:
    """The scores [queries, keys], written to `out`."""
    return path_of(keys).score_all(comparison, queries, keys.contiguous(), out)


def descend_whole(weight: nn.Parameter, moments: Moments, rule: Rule, lr: float | Tensor) -> None:
    """One optimiser step on a parameter that is not a table, from its `grad`."""
    if weight.grad is not None:
        rows = weight.detach().view(len(moments.mass), -1)
        gradient = Gradient([torch.arange(len(rows), device=rows.device)], [weight.grad.view_as(rows)])
        path_of(rows).descend(rows, gradient, moments, rule, lr)
        weight.grad = None


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weight: Tensor, table: Table, ids: Tensor) -> Tensor:
        ctx.table, ctx.ids = table, ids
        return weight.index_select(0, ids)

    @staticmethod
    def backward(ctx: Any, rows: Tensor) -> tuple[None, ...]:
        ctx.table.gradient.ids.append(ctx.ids)
        ctx.table.gradient.rows.append(rows)
        return None, None, None


class _Compare(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, keys: Tensor, table: Table | None, comparison: Comparison, candidates: Candidates
    ) -> Tensor:
        ctx.save_for_backward(queries, keys)
        ctx.table, ctx.comparison, ctx.candidates = table, comparison, candidates
        return path_of(keys).score(comparison, queries, keys, candidates)

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        gradient, by_keys = Gradient() if ctx.table is None else ctx.table.gradient, None
        if gradient.pairs is not None:
            raise RuntimeError("A table takes one comparison per optimiser step: stack the queries into one call.")
        queries, keys = (tensor.detach() for tensor in ctx.saved_tensors)
        gradient.pairs = Pairs(
            ctx.comparison, queries, keys, ctx.candidates, functional.hardshrink(weights, _NEGLIGIBLE)
        )
        by_queries = path_of(keys).query_gradient(gradient.pairs)
        if ctx.table is None:
            add_up(gradient, by_keys := torch.zeros_like(keys))
        return by_queries, by_keys, None, None, None


def _has_bfloat16(tensor: Tensor) -> bool:
    """Whether its device multiplies that type in hardware."""
    return torch.cuda.is_bf16_supported(False) if tensor.is_cuda else HAS_BFLOAT16 and is_fused(tensor)


def _with_product(
    queries: Tensor, keys: Tensor, table: Table | None, comparison: Comparison, candidates: Candidates
) -> Tensor:
    """Dot products with the shared candidates are one matrix product."""
    own, shared = candidates
    if comparison != DOT or len(shared) == 0:
        return _Compare.apply(queries, keys, table, comparison, candidates)
    rows = keys.index_select(0, shared) if table is None else table(shared)
    is_coarse = table is not None and table.is_coarse and _has_bfloat16(queries)
    products = queries.bfloat16() @ rows.bfloat16().T if is_coarse else queries @ rows.T
    if own.shape[1] == 0:
        return products.to(queries.dtype)
    return torch.cat([_Compare.apply(queries, keys, table, comparison, Candidates(own, shared[:0])), products], 1)
