"""What LightEA and the models built on it share: dense vectors, their nearest neighbours, and self-training."""

from functools import cached_property

import numpy as np
import torch
from torch import Generator, Tensor

from kgx.alignment.matching import Matches, sinkhorn
from kgx.alignment.models.base import Aligner, Problem, Setting, matches_in
from kgx.alignment.propagation import Views, unit
from kgx.alignment.search import Search, nearest
from kgx.data.dataset import Arrays
from kgx.training.batches import seed_for

_LARGE = 100_000  # entities in both graphs, past which `auto` sizes shrink to fit in memory


class Propagating(Aligner):
    def __init__(self, setting: Setting, dim: int | str, top: int | str, temperature: float, search: Search) -> None:
        super().__init__(setting)
        is_large = self.literals.entities > _LARGE
        self.dim = dim if isinstance(dim, int) else 256 if is_large else 1024
        self.top = top if isinstance(top, int) else 100 if is_large else 500
        self.temperature, self.search = temperature, search

    def rounds(self, refitting: bool) -> int:
        return 1 + self.setting.schedule.iterations

    def vectors(self, state: Arrays, seeds: Tensor, rows: np.ndarray, noise: Generator) -> list[Tensor]:
        """Parts, each of unit length, for these rows of the joined graph. So are the `seeds` numbered."""
        raise NotImplementedError

    def advance(self, state: Arrays, problem: Problem, number: int, refitting: bool) -> Arrays:
        """Match those that are left. Pairs that an earlier round was sure of count as seeds, and stay as they were."""
        earlier, device = matches_in(state) if number else None, self.setting.device
        found = state["found"] if number else np.zeros((0, 2), np.int64)
        sources, targets = (
            np.setdiff1d(np.flatnonzero(mask), ends) for mask, ends in zip(problem[1:3], found.T, strict=True)
        )
        if len(sources) == 0 or len(targets) == 0:
            return state
        seeds = torch.from_numpy(np.concatenate([problem.seeds, found]) + [0, self.literals.cut]).to(device)
        noise = torch.Generator().manual_seed(seed_for(self.setting.seed, 1, number))
        parts = self.vectors(state, seeds, np.concatenate([sources, self.literals.cut + targets]), noise)
        vectors = unit(torch.cat(parts, 1) if len(parts) > 1 else parts[0])
        del parts
        closest = nearest(vectors[: len(sources)], vectors[len(sources) :], self.top, self.search)
        cosines, places = (part.cpu().numpy() for part in closest)
        ends = np.repeat(sources.astype(np.int32), places.shape[1]), targets.astype(np.int32)[places].ravel()
        matches = Matches(*ends, cosines.ravel() / self.temperature).where(places.ravel() >= 0)

        chances = sinkhorn(matches, self.sinkhorn_rounds, device=device)
        sure = (chances > 0.5) & matches.is_best(chances, mutually=True, device=device)
        if problem.is_open:  # Sinkhorn pairs off even those that have no counterpart
            sure &= matches.is_best(matches.logits, mutually=True, device=device)
        if earlier:
            earlier = earlier.where(np.isin(earlier.sources, found[:, 0]))
            joined = Matches(*map(np.concatenate, zip(earlier, matches, strict=True)))
        found = np.concatenate([found, np.column_stack(matches.where(sure)[:2])])
        matches = joined.where(np.argsort(joined.sources, kind="stable")) if earlier else matches
        return state | matches._asdict() | {"found": found}

    def labels(self, seeds: Tensor, noise: Generator) -> Tensor:
        """A random vector that the two entities of each seed share, and zeros for the others."""
        start = torch.zeros(self.literals.entities, self.dim, device=seeds.device)
        start[seeds.T] = unit(torch.randn(len(seeds), self.dim, generator=noise)).to(seeds.device)
        return start

    @cached_property
    def views(self) -> Views:
        return Views(self.setting.sides, self.setting.device)
