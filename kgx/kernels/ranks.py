"""From scores to ranks.

A rival counts 1 if it scores higher, ½ if it ties and 0 if it scores lower, so ties get their mean rank. A NaN on
either side counts as higher: it can never make a rank look good.
"""

import numpy as np
import torch
from torch import Tensor

from kgx.kernels.jit import Array, Thread, inlined, is_fused, parallel, share
from kgx.kernels.known import KnownAnswers, Spans


@inlined
def _halves(rival: Tensor, answer: Tensor) -> Tensor:
    """What a rival adds to the answer's rank, in halves."""
    return 2 - 1 * (rival <= answer) - 1 * (rival < answer)


def rank(scores: Tensor, rows: Tensor, answers: Tensor, known: KnownAnswers, spans: Spans) -> Tensor:
    """Twice the filtered and the raw rank [n, 2] of `answers[i]` in `scores[rows[i]]`."""
    if is_fused(scores):
        doubled = answers.new_empty(len(answers), 2)
        _count(scores, rows, answers, known.answers, spans.start, spans.stop, doubled)
        return doubled
    if len(rows) > len(scores):  # so that no copy is larger than the scores
        parts = zip(*(values.split(len(scores)) for values in (rows, answers, *spans)), strict=True)
        return torch.cat([rank(scores, some, theirs, known, Spans(*rest)) for some, theirs, *rest in parts])
    own, (owners, facts) = scores[rows, answers], known.listed(spans)
    raw = 2 + _halves(scores[rows], own[:, None]).sum(1) - _halves(own, own)
    others = _halves(scores[rows[owners], facts], own[owners]) * (facts != answers[owners])
    return torch.stack([raw.index_add(0, owners, -others), raw], 1)


@parallel
def _count(
    thread: Thread, scores: Array, rows: Array, answers: Array, known: Array, start: Array, stop: Array, doubled: Array
) -> None:
    first, last = share(len(rows), thread)
    for i in range(first, last):
        row = scores[rows[i]]
        answer = row[answers[i]]
        everyone, facts = np.int32(0), 0
        for entity in range(len(row)):
            everyone = np.int32(everyone + _halves(row[entity], answer))  # narrow sums fill a register twice as well
        for k in range(start[i], stop[i]):
            facts += _halves(row[known[k]], answer) * (known[k] != answers[i])
        doubled[i, 1] = 2 + everyone - _halves(answer, answer)
        doubled[i, 0] = doubled[i, 1] - facts
