"""Scores, gradients and updates in plain torch: the path for any device, and the truth that others are tested against.

Pairs are taken a chunk at a time, so memory is bounded whatever the batch, the negatives and the dimension. No shape
depends on a value, so a device never waits for the host.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from kgx.kernels.chunks import shrinking
from kgx.kernels.comparisons import DOT, Comparison, Parts
from kgx.kernels.gradient import Candidates, Gradient, Pairs
from kgx.kernels.rules import FREE, Bounds, Moments, Rule, advance, shrinkage, weigh

CHUNK = 1 << 24
"""The most numbers in a pairs × coordinates temporary. Fewer are taken if the device runs out of memory."""


def _chunks(
    comparison: Comparison, queries: Tensor, keys: Tensor, ids: Tensor, chunk: int
) -> Iterator[tuple[tuple[slice, slice], Parts, Parts]]:
    """Blocks of the [queries, n] grid of pairs, with their queries' and keys' parts. `ids` may be [1, n] for all."""
    width = max(queries.shape[1], keys.shape[1])
    across = max(1, min(ids.shape[1], chunk // width))
    down = max(1, chunk // (width * across))
    for top in range(0, len(queries), down):
        for left in range(0, ids.shape[1], across):
            rows, columns = slice(top, top + down), slice(left, left + across)
            block = keys[ids[rows if len(ids) > 1 else slice(None), columns]]
            yield (
                (rows, columns),
                queries[rows, None].chunk(comparison.parts[0], -1),
                block.chunk(comparison.parts[1], -1),
            )


def _of_pairs(comparison: Comparison, query: Parts, key: Parts) -> Any:
    if comparison.projection is None:
        return comparison.period
    along = comparison.projection.along(query, key).sum(-1, keepdim=True)
    slope = comparison.projection.slope(query, key, (comparison.period, along, along)).sum(-1, keepdim=True)
    return comparison.period, along, slope


def _fill(comparison: Comparison, queries: Tensor, keys: Tensor, ids: Tensor, out: Tensor) -> None:
    def fill(chunk: int) -> None:
        for place, query, key in _chunks(comparison, queries, keys, ids, chunk):
            out[place] = comparison.sign * comparison.term(query, key, _of_pairs(comparison, query, key)).sum(-1)

    shrinking(fill, CHUNK)


def _slopes(pairs: Pairs, side: int, chunk: int) -> Iterator[tuple[slice, Tensor, Tensor]]:
    """Each block's queries, its entities, and its weighted slopes by the queries (side 0) or the keys (side 1)."""
    comparison, ids = pairs.comparison, pairs.candidates.flat()
    for place, query, key in _chunks(comparison, pairs.queries, pairs.keys, ids, chunk):
        slope = torch.cat(
            torch.broadcast_tensors(*comparison.slope(query, key, _of_pairs(comparison, query, key))[side]), -1
        )
        yield place[0], ids[place], comparison.sign * pairs.weights[place][..., None] * slope


def score_all(comparison: Comparison, queries: Tensor, keys: Tensor, out: Tensor) -> Tensor:
    """The [queries, keys] scores, written to `out`."""
    if comparison == DOT:
        torch.mm(queries, keys.T, out=out)
    else:
        _fill(comparison, queries, keys, torch.arange(len(keys), device=keys.device)[None], out)
    return out


def score(comparison: Comparison, queries: Tensor, keys: Tensor, candidates: Candidates) -> Tensor:
    """The [queries, own + shared] scores."""
    own, shared = candidates
    scores = queries.new_empty(len(own), own.shape[1] + len(shared))
    _fill(comparison, queries, keys, own, scores[:, : own.shape[1]])
    scores[:, own.shape[1] :] = score_all(comparison, queries, keys[shared], queries.new_empty(len(own), len(shared)))
    return scores


def query_gradient(pairs: Pairs) -> Tensor:
    """The loss's gradient by the queries."""

    def summed(chunk: int) -> Tensor:
        out = torch.zeros_like(pairs.queries)
        for rows, _, slopes in _slopes(pairs, 0, chunk):
            out[rows] += slopes.sum(1)
        return out

    return shrinking(summed, CHUNK)


def _sum_rows(table: Tensor, gradient: Gradient, chunk: int) -> tuple[Tensor, Tensor, Tensor]:
    """Rows among which are all that the gradient touches, perhaps repeated; the gradient of each; and which it does."""
    pairs = gradient.pairs
    named = torch.cat(gradient.ids + ([pairs.candidates.flat().flatten()] if pairs else []))
    rows = named.sort().values if len(named) < len(table) else torch.arange(len(table), device=table.device)
    sums, touches = table.new_zeros(len(rows), table.shape[1]), table.new_zeros(len(rows))

    def add(ids: Tensor, values: Tensor, to: Tensor) -> None:
        to.index_put_((torch.searchsorted(rows, ids.contiguous()),), values, accumulate=True)

    for ids, values in zip(gradient.ids, gradient.rows, strict=True):
        add(ids, values, sums)
        add(ids, table.new_ones(()), touches)
    if pairs:
        add(pairs.candidates.flat(), (pairs.weights != 0).to(table.dtype), touches)
        for _, ids, slopes in _slopes(pairs, 1, chunk):
            add(ids, slopes, sums)
    first = torch.searchsorted(rows, rows)
    return rows, sums[first], touches[first, None] > 0


def descend(
    table: Tensor, gradient: Gradient, moments: Moments, rule: Rule, lr: float | Tensor, bounds: Bounds = FREE
) -> None:
    """Update the rows of `table` that the gradient touches, and their moments. Other rows stay as they are."""
    rows, summed, is_touched = shrinking(lambda chunk: _sum_rows(table, gradient, chunk), CHUNK)
    before = tuple(tensor[rows] for tensor in (table, *moments))
    masses = weigh(before[3].chunk(2, 1), rule)
    energy = summed.square().mean(1, keepdim=True) if rule.per_row else summed.square()
    weights, mean, square = advance(before, summed, energy, masses, lr, rule)
    after = bounded(weights, bounds), mean, square, torch.cat(masses, 1)
    for tensor, old, new in zip((table, *moments), before, after, strict=True):
        tensor[rows] = torch.where(is_touched, new, old)


def bounded(rows: Tensor, bounds: Bounds) -> Tensor:
    if bounds == FREE:
        return rows
    inner, rest = rows.split([bounds.columns, rows.shape[1] - bounds.columns], 1)
    return torch.cat(
        [inner * shrinkage(inner.square().sum(1, keepdim=True), bounds.radius), rest.clamp(bounds.low, bounds.high)], 1
    )
