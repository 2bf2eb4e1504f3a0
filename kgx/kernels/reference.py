"""Scores, gradients and updates in plain torch: the path for any device, and the truth that `fused` is tested against.

Pairs are taken a chunk at a time, so memory is bounded whatever the batch, the negatives and the dimension.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from kgx.kernels.comparisons import DOT, Comparison, Parts
from kgx.kernels.gradient import Candidates, Gradient, Pairs
from kgx.kernels.rules import FREE, Bounds, Moments, Rule, blend, normalise, remember, shrinkage

CHUNK = 1 << 24
"""The most numbers in a pairs × coordinates temporary."""


def _chunks(
    comparison: Comparison, queries: Tensor, keys: Tensor, ids: Tensor
) -> Iterator[tuple[tuple[slice, slice], Parts, Parts]]:
    """Blocks of the [queries, n] grid of pairs, with their queries' and keys' parts. `ids` may be [1, n] for all."""
    width = max(queries.shape[1], keys.shape[1])
    across = max(1, min(ids.shape[1], CHUNK // width))
    down = max(1, CHUNK // (width * across))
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
    for place, query, key in _chunks(comparison, queries, keys, ids):
        out[place] = comparison.sign * comparison.term(query, key, _of_pairs(comparison, query, key)).sum(-1)


def _flatten(candidates: Candidates) -> Tensor:
    return torch.cat([candidates.own, candidates.shared.expand(len(candidates.own), -1)], 1)


def _slopes(pairs: Pairs, side: int) -> Iterator[tuple[slice, Tensor, Tensor]]:
    """Each block's queries, its entities, and its weighted slopes by the queries (side 0) or the keys (side 1)."""
    comparison, ids = pairs.comparison, _flatten(pairs.candidates)
    for place, query, key in _chunks(comparison, pairs.queries, pairs.keys, ids):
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
    out = torch.zeros_like(pairs.queries)
    for rows, _, slopes in _slopes(pairs, 0):
        out[rows] += slopes.sum(1)
    return out


def _sum_rows(table: Tensor, gradient: Gradient) -> tuple[Tensor, Tensor]:
    """The touched rows in order, and the gradient of each."""
    pairs = gradient.pairs
    paired = [_flatten(pairs.candidates)[pairs.weights != 0]] if pairs else []
    touched = torch.cat(gradient.ids + paired).unique()
    # Pairs of weight zero add their zeros to a neighbour, or to the spare last row.
    sums = table.new_zeros(len(touched) + 1, table.shape[1])
    for ids, rows in zip(gradient.ids, gradient.rows, strict=True):
        sums.index_put_((torch.searchsorted(touched, ids.contiguous()),), rows, accumulate=True)
    for _, ids, slopes in _slopes(pairs, 1) if pairs else ():
        sums.index_put_((torch.searchsorted(touched, ids.contiguous()),), slopes, accumulate=True)
    return touched, sums[:-1]


def descend(table: Tensor, gradient: Gradient, moments: Moments, rule: Rule, lr: float, bounds: Bounds = FREE) -> None:
    """Update the rows of `table` that the gradient touches, and their moments. Other rows stay as they are."""
    rows, summed = _sum_rows(table, gradient)
    mean_mass = moments.mass[rows, :1] = blend(moments.mass[rows, :1], 1.0, rule.momentum)
    square_mass = moments.mass[rows, 1:] = blend(moments.mass[rows, 1:], 1.0, rule.memory)
    step = summed
    if rule.momentum:
        step = moments.mean[rows] = blend(moments.mean[rows], summed, rule.momentum)
    if rule.memory:
        energy = summed.square().mean(1, keepdim=True) if rule.per_row else summed.square()
        size = moments.square[rows] = remember(moments.square[rows], energy, rule.memory)
        step = normalise(step, size, square_mass, rule.epsilon)
    table[rows] = bounded(table[rows] - lr / mean_mass * step, bounds)


def bounded(rows: Tensor, bounds: Bounds) -> Tensor:
    if bounds == FREE:
        return rows
    inner, rest = rows.split([bounds.columns, rows.shape[1] - bounds.columns], 1)
    return torch.cat(
        [inner * shrinkage(inner.square().sum(1, keepdim=True), bounds.radius), rest.clamp(bounds.low, bounds.high)], 1
    )
