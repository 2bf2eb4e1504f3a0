"""The known answers of each query, for keeping facts out of the negatives and out of a ranking."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgx.kernels.jit import Array, Thread, is_fused, parallel, share
from kgx.kernels.queries import Queries
from kgx.kernels.sorting import count_below, look_up, unrolled


class Spans(NamedTuple):
    """Where each query's answers lie in the index. A query with none has an empty span and the group −1."""

    group: Tensor
    start: Tensor
    stop: Tensor


class KnownAnswers:
    """An index of facts by (anchor, relation, side). Each method has a loop for the CPU and a form in plain torch."""

    def __init__(self, triples: Tensor, entities: int, relations: int) -> None:
        self.entities, self.relations = entities, relations
        queries = Queries.both_sides(triples.cpu())
        codes, group = np.unique(self.code(queries).numpy(), return_inverse=True)
        facts = np.sort(group * entities + queries.answers.numpy())
        facts = facts[np.diff(facts, prepend=-1) > 0]
        group, answers = np.divmod(facts, entities)
        starts = np.searchsorted(group, np.arange(len(codes) + 1))
        # Less its place in its group, an answer counts the unknown entities before it.
        gaps = facts - (np.arange(len(facts)) - starts[group])
        arrays = (torch.from_numpy(array).to(triples.device) for array in (codes, starts, facts, answers, gaps))
        self._codes, self._starts, self._facts, self.answers, self._gaps = arrays

    def code(self, queries: Queries) -> Tensor:
        """A number that two queries share exactly when they ask the same question."""
        return queries.directed_relations(self.relations) * self.entities + queries.anchors

    def spans(self, queries: Queries) -> Spans:
        code = self.code(queries)
        first, after = torch.searchsorted(self._codes, code), torch.searchsorted(self._codes, code, right=True)
        return Spans(torch.where(after > first, first, -1), self._starts[first], self._starts[after])

    def contains(self, spans: Spans, ids: Tensor) -> Tensor:
        """Whether each of the ids, [queries, n] or [1, n], answers its query."""
        return look_up(self._facts, spans.group[:, None] * self.entities + ids)[1]

    def contains_sorted(self, spans: Spans, ids: Tensor) -> Tensor:
        """`contains` for one ascending list of ids [n] that all the queries share."""
        if not is_fused(ids):
            return self.contains(spans, ids[None])
        found = torch.zeros(len(spans.start), len(ids), dtype=torch.bool)
        shift = max(0, (self.entities // (4 * len(ids))).bit_length() - 1)
        buckets = torch.searchsorted(ids, torch.arange((self.entities >> shift) + 2) << shift)
        _mark_known(self.answers, spans.start, spans.stop, ids, buckets, shift, found)
        return found

    @cached_property
    def ranges(self) -> tuple[Tensor, Tensor]:
        """The distinct answers of each relation and side in turn, and where those of each start."""
        relation = self._codes[self._facts // self.entities] // self.entities
        pairs = (relation * self.entities + self.answers).unique()
        bounds = torch.arange(2 * self.relations + 1, device=pairs.device) * self.entities
        return pairs % self.entities, torch.searchsorted(pairs, bounds)

    def listed(self, spans: Spans) -> tuple[Tensor, Tensor]:
        """Every known answer of these queries, as the query's number and the entity."""
        rows, places = unrolled(spans.start, spans.stop)
        return rows, self.answers[places]

    def nth_unknown(self, spans: Spans, n: Tensor) -> Tensor:
        """For each n in [queries, k], the n-th entity that does not answer its query: sampling with no rejection."""
        base = spans.group * self.entities
        if not is_fused(n):
            skipped = torch.searchsorted(self._gaps, base[:, None] + n, right=True) - spans.start[:, None]
            return n + skipped.clamp_(min=0)
        ids = torch.empty_like(n)
        _skip_known(self._gaps, spans.start, spans.stop, base, n, ids)
        return ids


@parallel
def _mark_known(
    thread: Thread, answers: Array, start: Array, stop: Array, ids: Array, buckets: Array, shift: int, found: Array
) -> None:
    first, last = share(len(start), thread)
    for i in range(first, last):
        if stop[i] - start[i] > 4 * len(ids):  # a hub's answers are searched, and not walked
            for j in range(len(ids)):
                place = start[i] + count_below(answers, start[i], stop[i] - 1, ids[j])
                found[i, j] = answers[place] == ids[j]
            continue
        for k in range(start[i], stop[i]):
            bucket = answers[k] >> shift
            for j in range(buckets[bucket], buckets[bucket + 1]):
                found[i, j] |= ids[j] == answers[k]


@parallel
def _skip_known(thread: Thread, gaps: Array, start: Array, stop: Array, base: Array, n: Array, ids: Array) -> None:
    first, last = share(len(start), thread)
    for i in range(first, last):
        for j in range(n.shape[1]):
            ids[i, j] = n[i, j] + count_below(gaps, start[i], stop[i], base[i] + n[i, j] + 1)
