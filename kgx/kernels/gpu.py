"""The operations of `reference`, for float32 on CUDA, through Triton. No shape depends on a tensor's values."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from triton import cdiv, next_power_of_2

from kgx.kernels import programs
from kgx.kernels.comparisons import DOT, Comparison
from kgx.kernels.gradient import Candidates, Gradient, Pairs
from kgx.kernels.rules import FREE, Bounds, Moments, Rule, advance, shrinkage, weigh
from kgx.kernels.transcription import transcribe


class Block(NamedTuple):
    """How much a program takes at a time."""

    rows: int
    columns: int
    warps: int

    def of(self, rows: int, width: int) -> dict[str, int]:
        """The kernel's arguments, cut down to so many rows of that width."""
        rows, columns = min(self.rows, next_power_of_2(rows)), min(self.columns, next_power_of_2(width))
        return {"ROWS": rows, "COLUMNS": columns, "num_warps": cdiv(self.warps * columns, self.columns)}


_TILE, _UNROLL, _TILE_WARPS = 64, 4, 4
_STRIP = 128  # coordinates
_SCORING, _QUERY_GRADIENT, _DESCENT = Block(32, 32, 2), Block(4, 128, 1), Block(4, 512, 4)


class _Formulas(NamedTuple):
    term: Any
    slope: Any
    along: Any = None
    by: Any = None


@functools.cache
def _transcribed(comparison: Comparison) -> _Formulas:
    formulas: list[Callable[..., Any]] = [comparison.term, comparison.slope]
    if projection := comparison.projection:
        formulas += [lambda query, key, given: projection.along(query, key), projection.slope]
    return _Formulas(*map(transcribe, formulas))


def _formulas(comparison: Comparison) -> _Formulas:
    return _transcribed(replace(comparison, period=1.0))  # the period is an argument, so any margin shares the code


@functools.cache
def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "WEIGH": transcribe(lambda masses: weigh(masses, rule)),
        "ADVANCE": transcribe(lambda row, summed, energy, masses, lr: advance(row, summed, energy, masses, lr, rule)),
        "SHRINKAGE": transcribe(shrinkage),
        "HAS_MEAN": bool(rule.momentum),
        "HAS_SQUARE": bool(rule.memory) and not rule.per_row,
        "PER_ROW": bool(rule.memory) and rule.per_row,
    }


def _shape(comparison: Comparison, keys: Tensor) -> dict[str, Any]:
    return {
        "SIGN": comparison.sign,
        "PROJECTED": comparison.projection is not None,
        "QUERY_PARTS": comparison.parts[0],
        "KEY_PARTS": comparison.parts[1],
        "WIDTH": keys.shape[1] // comparison.parts[1],
    }


def _tiles(comparison: Comparison, queries: Tensor, keys: Tensor) -> Tensor:
    if comparison == DOT:
        return queries @ keys.T
    formulas, shape = _formulas(comparison), _shape(comparison, keys)
    left, right = (functional.pad(rows.T, (0, -len(rows) % _TILE), value=1.0).contiguous() for rows in (queries, keys))
    out = queries.new_empty(left.shape[1], right.shape[1])
    passes = [{"TERM": formulas.along, "SIGN": 1, "PROJECTED": False}] if comparison.projection else []
    for changes in *passes, {"TERM": formulas.term}:
        programs.sum_tiles[out.shape[1] // _TILE, len(out) // _TILE](
            left, right, float(comparison.period), out, *out.shape,
            **shape | changes, TILE=_TILE, UNROLL=_UNROLL, num_warps=_TILE_WARPS,
        )  # fmt: skip
    return out[: len(queries), : len(keys)]


def _sums(comparison: Comparison, queries: Tensor, keys: Tensor, ids: Tensor, along: Tensor, **changes: Any) -> Tensor:
    shape = _shape(comparison, keys) | changes
    block = _SCORING.of(ids.shape[1], shape["WIDTH"])
    strip = min(_STRIP, next_power_of_2(shape["WIDTH"]))
    out = queries.new_empty(cdiv(shape["WIDTH"], strip), *ids.shape)
    programs.sum_pairs[len(ids) * cdiv(ids.shape[1], block["ROWS"]), len(out)](
        queries,
        keys,
        ids,
        float(comparison.period),
        along,
        out,
        len(ids),
        **shape,
        **block,
        N=ids.shape[1],
        STRIP=strip,
    )
    return out.sum(0) if len(out) > 1 else out[0]


def _along(comparison: Comparison, queries: Tensor, keys: Tensor, ids: Tensor) -> Tensor:
    """The pairs' first sums under a projection. Without one, the kernels take any tensor and never read it."""
    if comparison.projection is None:
        return keys
    return _sums(comparison, queries, keys, ids, keys, TERM=_formulas(comparison).along, SIGN=1, PROJECTED=False)


def _prepared(pairs: Pairs) -> tuple[Tensor, ...]:
    """The queries, ids, weights and a projection's two sums, made once for both gradients."""
    if pairs.order is None:
        comparison, queries, ids = pairs.comparison, pairs.queries.contiguous(), pairs.candidates.flat()
        by = along = _along(comparison, queries, pairs.keys, ids)
        if comparison.projection:
            by = _sums(comparison, queries, pairs.keys, ids, along, TERM=_formulas(comparison).by, SIGN=1)
        pairs.order = queries, ids, pairs.weights.contiguous(), along, by
    return pairs.order


def score_all(comparison: Comparison, queries: Tensor, keys: Tensor, out: Tensor) -> Tensor:
    return torch.mm(queries, keys.T, out=out) if comparison == DOT else out.copy_(_tiles(comparison, queries, keys))


def score(comparison: Comparison, queries: Tensor, keys: Tensor, candidates: Candidates) -> Tensor:
    queries, own, shared = queries.contiguous(), candidates.own.contiguous(), candidates.shared
    parts = [_tiles(comparison, queries, keys.index_select(0, shared))] if len(shared) else []
    if own.shape[1]:
        along = _along(comparison, queries, keys, own)
        parts.insert(0, _sums(comparison, queries, keys, own, along, TERM=_formulas(comparison).term))
    return torch.cat(parts, 1)


def query_gradient(pairs: Pairs) -> Tensor:
    (queries, ids, weights, along, by), shape = _prepared(pairs), _shape(pairs.comparison, pairs.keys)
    out, block = torch.empty_like(queries), _QUERY_GRADIENT.of(ids.shape[1], shape["WIDTH"])
    programs.query_gradient[len(ids), cdiv(shape["WIDTH"], block["COLUMNS"])](
        queries, pairs.keys, ids, weights, float(pairs.comparison.period), along, by, out,
        **shape, **block, SLOPE=_formulas(pairs.comparison).slope, N=ids.shape[1],
    )  # fmt: skip
    return out


def _by_row(gradient: Gradient, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The places of all pairs and then all lookups, sorted by row; rows; and where each one's of both kinds lie."""
    codes = [2 * ids + 1 for ids in gradient.ids]
    if pairs := gradient.pairs:
        codes.insert(0, torch.where(pairs.weights != 0, 2 * _prepared(pairs)[1], 2 * count + 2).flatten())
    ordered, order = torch.cat(codes).to(torch.int16 if count < 16_000 else torch.int32).sort(stable=True)
    if len(ordered) >= count:
        rows = torch.arange(count, dtype=ordered.dtype, device=ordered.device)
        marks = torch.arange(2 * count + 1, dtype=ordered.dtype, device=ordered.device)
        return order, rows, torch.searchsorted(ordered, marks, out_int32=True).unfold(0, 3, 2).contiguous()
    rows = ordered // 2
    marks = 2 * rows[:, None] + torch.arange(3, dtype=ordered.dtype, device=ordered.device)
    spans = torch.searchsorted(ordered, marks, out_int32=True)
    is_first = (spans[:, 0] == torch.arange(len(rows), device=rows.device)) & (rows < count)
    return order, rows, spans * is_first[:, None]


def descend(
    table: Tensor, gradient: Gradient, moments: Moments, rule: Rule, lr: float | Tensor, bounds: Bounds = FREE
) -> None:
    pairs, (order, rows, spans), constants = gradient.pairs, _by_row(gradient, len(table)), _rule(rule)
    comparison, keys = (pairs.comparison, pairs.keys) if pairs else (DOT, table)
    queries, ids, weights, along, by = _prepared(pairs) if pairs else (table, table[:0, :0], table, table, table)
    lookups = torch.cat(gradient.rows) if len(gradient.rows) > 1 else [*gradient.rows, table][0].contiguous()
    held = table.new_empty(len(rows), table.shape[1]) if constants["PER_ROW"] else table
    shape = _shape(comparison, table)
    programs.descend[len(rows),](
        queries, keys, weights, float(comparison.period), along, by, lookups, ids.numel(), order, rows, spans,
        table, *(moment if moment.numel() else table for moment in moments), held,
        lr if isinstance(lr, Tensor) else table.new_full((), lr), *map(float, bounds[1:]),
        **shape, **constants, **_DESCENT.of(_DESCENT.rows, shape["WIDTH"]),
        SLOPE=_formulas(comparison).slope, N=ids.shape[1], BALL=bounds.columns,
    )  # fmt: skip
