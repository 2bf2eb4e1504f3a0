"""Ranking each fact's head and tail among all entities, in bounded memory."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from kgx.kernels.chunks import shrinking
from kgx.kernels.known import KnownAnswers, Spans
from kgx.kernels.queries import Queries
from kgx.kernels.ranks import rank

_MOST_QUERIES = 4096  # in a chunk, which also bounds the query vectors when entities are few


class Scorer(Protocol):
    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor: ...


class Ranks(NamedTuple):
    """Each is [2, facts]: the tails' ranks, then the heads'."""

    filtered: np.ndarray
    raw: np.ndarray


def queries_at_a_time(entities: int, memory_mb: float) -> int:
    return max(1, min(_MOST_QUERIES, int(memory_mb * 2**20) // (4 * entities)))


def rank_facts(model: Scorer, triples: Tensor, known: KnownAnswers, memory_mb: float = 128) -> Ranks:
    """Rank both ends of the [n, 3] triples. At most `memory_mb` of scores are held at a time."""
    ranks = np.stack([rank_end(model, triples, asks_tail, known, memory_mb) for asks_tail in (True, False)])
    return Ranks(ranks[..., 0], ranks[..., 1])


def rank_end(model: Scorer, triples: Tensor, asks_tail: bool, known: KnownAnswers, memory_mb: float) -> np.ndarray:
    """[n, 2]: each tail's or head's rank without the other known answers, and among all."""
    most = queries_at_a_time(known.entities, memory_mb)
    return shrinking(lambda chunk: _rank_end(model, triples, asks_tail, known, chunk), most)


@torch.no_grad()
def _rank_end(model: Scorer, triples: Tensor, asks_tail: bool, known: KnownAnswers, chunk: int) -> np.ndarray:
    # Facts that pose the same query are brought together and share one row of scores.
    codes, order = known.code(Queries.of(triples, len(triples) * asks_tail)).sort()
    counts = codes.unique_consecutive(return_counts=True)[1]
    doubled, buffer, done = triples.new_empty(len(triples), 2), None, 0
    for sizes in counts.split(chunk):
        rows = torch.repeat_interleave(sizes)
        facts, done = order[done : done + len(rows)], done + len(rows)
        distinct = Queries.of(triples[facts[sizes.cumsum(0) - 1]], len(sizes) * asks_tail)
        buffer = model.score_all(distinct, None if buffer is None else buffer[: len(sizes)])
        spans = Spans(*(values[rows] for values in known.spans(distinct)))
        doubled[facts] = rank(buffer, rows, triples[facts, 2 if asks_tail else 0], known, spans)
    return doubled.cpu().numpy() / 2


def rank_relations(score: Callable[[Tensor], Tensor], triples: Tensor, facts: Tensor) -> Ranks:
    """Each is [1, n]: the triples' relations ranked among all. `facts` are the known ones, and include the triples."""
    # A pair of entities stands where a query's anchor does, and its relations are that query's answers.
    ends = torch.cat([triples, facts])[:, ::2]
    distinct, pair = (ends[:, 0] * (ends.max() + 1) + ends[:, 1]).unique(return_inverse=True)
    posed = torch.stack([pair, torch.zeros_like(pair), torch.cat([triples, facts])[:, 1]], 1)
    known, doubled = KnownAnswers(posed[len(triples) :], max(len(distinct), score(triples[:1]).shape[1]), 1), []
    for part, asked in zip(triples.split(1024), posed[: len(triples)].split(1024), strict=True):
        rows, spans = torch.arange(len(part), device=part.device), known.spans(Queries.of(asked, len(asked)))
        doubled.append(rank(score(part), rows, part[:, 1].contiguous(), known, spans))
    ranks = torch.cat(doubled).cpu().numpy()[None] / 2
    return Ranks(ranks[..., 0], ranks[..., 1])
