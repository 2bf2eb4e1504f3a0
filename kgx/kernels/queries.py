"""Facts posed as questions."""

from typing import NamedTuple

import torch
from torch import Tensor


class Queries(NamedTuple):
    """The first `tails` queries are (head, relation, ?); the rest are (?, relation, tail)."""

    anchors: Tensor  # [n], the entity that is given
    relations: Tensor  # [n]
    answers: Tensor  # [n]
    tails: int

    @classmethod
    def of(cls, triples: Tensor, tails: int) -> Queries:
        """Ask for the tails of the first `tails` of the [n, 3] triples, and for the heads of the others."""
        anchors = torch.cat([triples[:tails, 0], triples[tails:, 2]])
        answers = torch.cat([triples[:tails, 2], triples[tails:, 0]])
        return cls(anchors, triples[:, 1].contiguous(), answers, tails)

    @classmethod
    def both_sides(cls, triples: Tensor) -> Queries:
        return cls.of(torch.cat([triples, triples]), len(triples))

    def directed_relations(self, relations: int) -> Tensor:
        """The relation ids, with `relations` added for head queries."""
        return torch.cat([self.relations[: self.tails], self.relations[self.tails :] + relations])
