"""The operations of `reference`, for float32 on the CPU, through the compiled loops."""

import functools
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from kgx.kernels.comparisons import DOT, Comparison
from kgx.kernels.gradient import Candidates, Gradient, Pairs
from kgx.kernels.loops import Loops, compile_loops
from kgx.kernels.rules import FREE, Bounds, Moments, Rule
from kgx.kernels.sorting import by_entity

_NO_IDS = torch.empty(0, dtype=torch.int64)


@functools.lru_cache
def _loops(comparison: Comparison) -> Loops:
    return compile_loops(replace(comparison, period=1.0))


def _sorted(own: Tensor, entities: int) -> tuple[np.ndarray, np.ndarray]:
    return by_entity(own.contiguous(), _NO_IDS, torch.ones(own.numel()), entities)


def _operands(pairs: Pairs) -> tuple[object, ...]:
    weights = pairs.weights.contiguous().view(-1)
    if pairs.order is None:
        own, shared = pairs.candidates
        pairs.order = by_entity(own.contiguous(), shared.contiguous(), weights, len(pairs.keys))
    return pairs.queries.contiguous(), pairs.keys, pairs.comparison.period, *pairs.order, weights


def score_all(comparison: Comparison, queries: Tensor, keys: Tensor, out: Tensor) -> Tensor:
    _loops(comparison).score_block(queries.contiguous(), keys, comparison.period, out, 0)
    return out


def score(comparison: Comparison, queries: Tensor, keys: Tensor, candidates: Candidates) -> Tensor:
    loops, queries, (own, shared) = _loops(comparison), queries.contiguous(), candidates
    own_scores = queries.new_empty(own.shape)
    loops.score_pairs(queries, keys, comparison.period, *_sorted(own, len(keys)), own_scores.view(-1))
    if len(shared) == 0:
        return own_scores
    scores = queries.new_empty(len(own), own.shape[1] + len(shared))
    scores[:, : own.shape[1]] = own_scores
    loops.score_block(queries, keys.index_select(0, shared), comparison.period, scores, own.shape[1])
    return scores


def query_gradient(pairs: Pairs) -> Tensor:
    out = pairs.queries.new_zeros(pairs.queries.shape)
    _loops(pairs.comparison).query_gradient(*_operands(pairs), out)
    return out


def descend(table: Tensor, gradient: Gradient, moments: Moments, rule: Rule, lr: float, bounds: Bounds = FREE) -> None:
    no_rows = table.new_empty(0, table.shape[1])
    pairs = gradient.pairs or Pairs(DOT, no_rows, table, Candidates(_NO_IDS[:, None], _NO_IDS), table.new_empty(0, 1))
    order = _sorted(torch.cat([*gradient.ids, _NO_IDS])[:, None], len(table))
    rows = torch.cat(gradient.rows) if len(gradient.rows) > 1 else [*gradient.rows, no_rows][0].contiguous()
    _loops(pairs.comparison).descend(*_operands(pairs), *order, rows, table, *moments, float(lr), *rule, *bounds)
