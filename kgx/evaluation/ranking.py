"""Ranking each fact's head and tail among all entities, in bounded memory."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgx.kernels.known import KnownAnswers, Spans
from kgx.kernels.queries import Queries
from kgx.kernels.ranks import rank
from kgx.models.base import Model

_MOST_QUERIES = 4096  # in a chunk, which also bounds the query vectors when entities are few


class Ranks(NamedTuple):
    """Each is [2, facts]: the tails' ranks, then the heads'."""

    filtered: np.ndarray
    raw: np.ndarray


@torch.no_grad()
def rank_facts(model: Model, triples: Tensor, known: KnownAnswers, memory_mb: float = 128) -> Ranks:
    """Rank the [n, 3] triples, which `known` must include. At most `memory_mb` of scores are held at a time."""
    weight, n = model.entities.weight, len(triples)
    chunk = max(1, min(n, _MOST_QUERIES, int(memory_mb * 2**20) // (len(weight) * weight.element_size())))
    buffer = weight.new_empty(chunk, len(weight))
    doubled = triples.new_empty(2, n, 2)
    for side, asks_tail in enumerate((True, False)):
        # Facts that pose the same query are brought together and share one row of scores.
        codes, order = known.code(Queries.of(triples, n * asks_tail)).sort()
        for code, facts in zip(codes.split(chunk), order.split(chunk), strict=True):
            _, rows, counts = code.unique_consecutive(return_inverse=True, return_counts=True)
            distinct = Queries.of(triples[facts[counts.cumsum(0) - 1]], len(counts) * asks_tail)
            scores = model.score_all(distinct, buffer[: len(counts)])
            spans = Spans(*(values[rows] for values in known.spans(distinct)))
            doubled[side, facts] = rank(scores, rows, triples[facts, 2 if asks_tail else 0], known, spans)
    ranks = doubled.cpu().numpy() / 2
    return Ranks(ranks[..., 0], ranks[..., 1])
