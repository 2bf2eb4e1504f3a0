"""What the facts that already join two entities say about a further one between them.

An embedding must spend its capacity to learn that `parent_of` implies `child_of` the other way, or rules out
`spouse_of`. The graph shows it directly.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgx.kernels.queries import Queries
from kgx.kernels.sorting import look_up, unrolled

_KNOTS = 0.0, 0.1, 0.5, 1.0  # of a link's confidence, between which its bonus is linear
_DOUBT = 5  # facts added to the divisor of each share, so that a rare relation implies little
_MOST_LINKS = 1 << 21  # at a time


class Found(NamedTuple):
    """Links that start at some queries' anchors."""

    rows: Tensor  # the query
    entities: Tensor  # the far end
    kinds: Tensor  # the directed relation


class Links(nn.Module):
    """A bonus for each training fact that joins a query's anchor to a candidate, and one for the anchor itself.

    A link's confidence is the share of its relation's pairs that the asked relation joins too.
    """

    weights: Tensor
    pairs: Tensor
    kinds: Tensor
    rules: Tensor
    confidences: Tensor
    loops: Tensor

    def __init__(self, entities: int, relations: int) -> None:
        super().__init__()
        self.entities, self.relations = entities, relations
        self.register_buffer("weights", torch.zeros(len(_KNOTS) + 2))

    def read(self, facts: Tensor) -> None:
        """Index the [n, 3] distinct facts. The index follows from the data, so it is not stored with the weights."""
        from scipy import sparse  # a tenth of a second, which other models should not pay

        queries, directions = Queries.both_sides(facts.cpu()), 2 * self.relations
        pairs, order = (queries.anchors * self.entities + queries.answers).sort(stable=True)
        directed = queries.directed_relations(self.relations)
        kinds, sizes = directed[order], directed.bincount(minlength=directions) + _DOUBT
        starts = nn.functional.pad(pairs.unique_consecutive(return_counts=True)[1].cumsum(0), (1, 0))
        joined = sparse.csr_array((torch.ones_like(kinds, dtype=torch.int32), kinds, starts))
        together = (joined.T @ joined).tocsr().sorted_indices().tocoo()
        asked, given, counts = (torch.from_numpy(values).long() for values in (*together.coords, together.data))
        for name, values in {
            "pairs": pairs,
            "kinds": kinds,
            "rules": asked * directions + given,
            "confidences": counts / sizes[given],
            "loops": directed[queries.anchors == queries.answers].bincount(minlength=directions) / sizes,
        }.items():
            self.register_buffer(name, values.to(self.weights.device), persistent=False)

    def of_anchors(self, anchors: Tensor) -> Iterator[Found]:
        return self._between(anchors * self.entities, (anchors + 1) * self.entities)

    def features(self, anchors: Tensor, asked: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
        """What the weights multiply [n, weights], and which of these are training facts. `asked` is directed."""
        codes = anchors * self.entities + candidates
        sums, is_fact = self.weights.new_zeros(len(codes), len(_KNOTS)), torch.zeros_like(codes, dtype=torch.bool)
        for rows, _, kinds in self._between(codes, codes + 1):
            sums.index_add_(0, rows, self._ramps(asked[rows], kinds))
            is_fact[rows[asked[rows] == kinds]] = True
        is_loop = (anchors == candidates).to(sums.dtype)
        return torch.cat([sums, torch.stack([is_loop, is_loop * self.loops[asked]], 1)], 1), is_fact

    def forward(self, anchors: Tensor, asked: Tensor, candidates: Tensor) -> Tensor:
        """The bonus [n]. No evidence counts against a training fact."""
        features, is_fact = self.features(anchors, asked, candidates)
        bonus = features @ self.weights
        return torch.where(is_fact, bonus.relu(), bonus)

    def add_to(self, scores: Tensor, queries: Queries) -> Tensor:
        """Add each bonus to the scores [queries, entities]."""
        anchors, asked = queries.anchors, queries.directed_relations(self.relations)
        everyone = torch.arange(len(anchors), device=anchors.device)
        scores[everyone, anchors] += self(anchors, asked, anchors)
        for rows, entities, _ in self.of_anchors(anchors):
            cells = (rows * self.entities + entities)[entities != anchors[rows]].unique_consecutive()
            rows, entities = cells // self.entities, cells % self.entities
            scores[rows, entities] += self(anchors[rows], asked[rows], entities)
        return scores

    def _ramps(self, asked: Tensor, kinds: Tensor) -> Tensor:
        """[n, knots]: 1, and how far the confidence has come from each knot to the next."""
        places, is_there = look_up(self.rules, asked * 2 * self.relations + kinds)
        confidences = self.confidences[places] * is_there
        ramps = [((confidences - low) / (high - low)).clamp_(0, 1) for low, high in pairwise(_KNOTS)]
        return torch.stack([torch.ones_like(confidences), *ramps], 1)

    def _between(self, lows: Tensor, highs: Tensor) -> Iterator[Found]:
        """The links whose pair lies in each range. The parts are of bounded size, and none divides a range."""
        start, stop = torch.searchsorted(self.pairs, lows), torch.searchsorted(self.pairs, highs)
        sizes = ((stop - start).cumsum(0) // _MOST_LINKS).unique_consecutive(return_counts=True)[1]
        for part in torch.arange(len(start), device=start.device).split(sizes.tolist()):
            rows, places = unrolled(start[part], stop[part])
            yield Found(part[rows], self.pairs[places] % self.entities, self.kinds[places])
