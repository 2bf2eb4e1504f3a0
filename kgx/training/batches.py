"""Which facts a step trains on, which side of each it corrupts, and how much each counts."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgx.data.statistics import fan_out, pair_counts
from kgx.kernels.queries import Queries


class Batch(NamedTuple):
    queries: Queries
    weights: Tensor  # [n], summing to 1
    rows: Tensor  # [n], the facts' places among all
    share: float = 1.0  # of the whole batch, where processes divide it


def seed_for(*path: int) -> int:
    """A seed of its own for each (run seed, stream, position), so that any step can be redone without those before."""
    return int(np.random.SeedSequence(path).generate_state(1, np.uint64)[0] >> 1)


class Batches:
    """Each epoch takes every fact once, in a new order, and asks for one of its two ends.

    The `uniform` sampler asks for tails in half of each batch, and `tails` in all of it. `bernoulli` asks a relation
    more often for the end that has fewer answers (Wang et al., 2014). With `frequency_weights`, facts about frequent
    pairs count less, as in RotatE.
    """

    def __init__(
        self, triples: Tensor, relations: int, size: int, *, sampler: str, frequency_weights: bool, seed: int
    ) -> None:
        self.triples, self.size, self.sampler, self.seed = triples, size, sampler, seed
        self.per_epoch = math.ceil(len(triples) / size)
        self._weights = torch.ones(len(triples), device=triples.device)
        self._tail_chance: Tensor | None = None
        if frequency_weights:
            counts = pair_counts(triples.cpu().numpy()) + 3
            self._weights = torch.from_numpy(counts.sum(1) ** -0.5).to(self._weights)
        if sampler == "bernoulli":
            tails_per_head, heads_per_tail = fan_out(triples.cpu().numpy(), relations)
            self._tail_chance = torch.from_numpy(heads_per_tail / (tails_per_head + heads_per_tail)).to(self._weights)
        self._epoch = -1

    def planned(self, step: int) -> tuple[Tensor, int]:
        """The step's rows, and how many at their front ask for tails."""
        epoch, n = divmod(step, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, (self._order, self._tails) = epoch, self._plan(epoch)
        return self._order[n * self.size : (n + 1) * self.size], self._tails[n]

    def of(self, rows: Tensor, tails: int) -> Batch:
        weights = self._weights.index_select(0, rows)
        return Batch(Queries.of(self.triples.index_select(0, rows), tails), weights / weights.sum(), rows)

    def _plan(self, epoch: int) -> tuple[Tensor, list[int]]:
        """The epoch's order of facts, and how many at the front of each batch ask for tails."""
        device = self.triples.device
        generator = torch.Generator(device).manual_seed(seed_for(self.seed, 1, epoch))
        order = torch.randperm(len(self.triples), generator=generator, device=device)
        place = torch.arange(len(order), device=device)
        if self._tail_chance is None:
            asks_tail = ((place + epoch) % 2 == 0) | (self.sampler == "tails")
        else:
            draws = torch.rand(len(order), generator=generator, device=device)
            asks_tail = draws < self._tail_chance[self.triples[order, 1]]
        batch = place // self.size
        order = order[torch.argsort(2 * batch - asks_tail.long(), stable=True)]
        return order, torch.bincount(batch[asks_tail], minlength=self.per_epoch).tolist()
