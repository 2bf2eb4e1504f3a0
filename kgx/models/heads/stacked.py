"""A head that joins the model's score with counts from the graph.

A score says how well a triple fits, and little about how certain such a fact would be. That shows in the other facts
about its head, its tail and its relation.
"""

import torch
from torch import Tensor, nn

from kgx.kernels.chunks import block_size
from kgx.kernels.queries import Queries
from kgx.kernels.sorting import look_up
from kgx.models.heads import Head

_UNITS = 16
_BLOCK = 1 << 16  # scores at a time, so that the units' values stay in the cache


class _Tally(nn.Module):
    """For each number that some facts have in common: how many they are, and how their confidence leans."""

    codes: Tensor
    table: Tensor

    def __init__(self, codes: Tensor, leaning: Tensor) -> None:
        super().__init__()
        distinct, group, counts = codes.unique(return_inverse=True, return_counts=True)
        sums = leaning.new_zeros(len(distinct)).index_add_(0, group, leaning)
        self.register_buffer("codes", distinct, persistent=False)
        self.register_buffer("table", torch.stack([counts.log1p() / 2, sums / (counts + 1)], 1), persistent=False)

    def forward(self, codes: Tensor) -> Tensor:
        places, is_there = look_up(self.codes, codes)
        return self.table[places] * is_there[:, None]


class StackedHead(Head):
    """The strength is linear in the score and ten counts, plus one layer of rectified units over the same."""

    def __init__(self, triples: Tensor, confidences: Tensor, relations: int) -> None:
        super().__init__()
        self.relations = relations
        leaning = (confidences - confidences.mean()) / confidences.std(correction=0).clamp(min=0.01)
        head, relation, tail = triples.T
        self.heads, self.kinds, self.tails = (_Tally(codes, leaning) for codes in triples.T)
        self.head_pairs, self.tail_pairs = (_Tally(end * relations + relation, leaning) for end in (head, tail))
        # Unit 0 is linear. The rest start at random, and silent.
        self.first = nn.Parameter(torch.cat([torch.zeros(1, 12), torch.rand(_UNITS, 12) * 0.6 - 0.3]))
        self.second = nn.Parameter(torch.zeros(1, _UNITS))
        self.requires_grad_(False)  # it is fitted apart from the model

    def features(self, scores: Tensor, triples: Tensor) -> Tensor:
        """[n, 12]: the score, what the query has, and what the tail has."""
        head, relation, tail = triples.T
        score = (self.scale * (scores[:, None] - self.centre)).view(-1, 1)
        return torch.cat([score, self._of_queries(head, relation), self._of_tails(relation, tail)], 1)

    def of_features(self, features: Tensor) -> Tensor:
        return self._join(self.first @ features.T)

    def of_triples(self, scores: Tensor, triples: Tensor) -> Tensor:
        return self.of_features(self.features(scores, triples))

    def of_all_tails(self, scores: Tensor, queries: Queries) -> Tensor:
        by_score, by_query, by_tail = self.first.split([1, 7, 4], 1)
        slope = by_score * self.scale
        of_queries = by_query @ self._of_queries(queries.anchors, queries.relations).T - slope * self.centre
        everyone = torch.arange(scores.shape[1], device=scores.device)
        chunk = max(1, block_size(_BLOCK * _UNITS, scores.device) // (_UNITS * len(everyone)))
        for relation in queries.relations.unique():
            of_tails = by_tail @ self._of_tails(relation, everyone).T
            for rows in (queries.relations == relation).nonzero()[:, 0].split(chunk):
                units = torch.addcmul(of_tails[:, None], slope[..., None], scores[rows]).add_(of_queries[:, rows, None])
                scores[rows] = self._join(units.flatten(1)).view(len(rows), -1)
        return scores

    def _join(self, units: Tensor) -> Tensor:
        return (self.second @ units[1:].relu())[0] + units[0] + self.bias[0]

    def _of_queries(self, head: Tensor, relation: Tensor) -> Tensor:
        counts = self.heads(head), self.kinds(relation), self.head_pairs(head * self.relations + relation)
        return torch.cat([*counts, torch.ones_like(counts[0][:, :1])], 1)

    def _of_tails(self, relation: Tensor, tail: Tensor) -> Tensor:
        return torch.cat([self.tails(tail), self.tail_pairs(tail * self.relations + relation)], 1)
