"""Drawing wrong answers."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Generator, Tensor
from torch.nn import functional

from kgx.data.statistics import symmetry
from kgx.kernels.gradient import Candidates
from kgx.kernels.known import KnownAnswers
from kgx.kernels.queries import Queries

_MUTUAL = 0.25  # of a relation's facts


@dataclass
class Negatives:
    """Negatives that are never known facts. A `frequent_share` are drawn as often as they occur.

    A `typed_share` of each query's own are among the distinct answers of its relation. The rest are uniform.

    A `self_share` of the queries also get their own anchor as a negative. Uniform draws almost never find it, and
    without it a symmetric relation shrinks to the identity and every entity answers its own query.

    `reverse_shares` also get an entity that the relation links to their anchor the other way round, if there is one.
    A model that is symmetric in its two entities, as DistMult is, scores those as highly as the facts.

    With an `importance`, shared negatives stand for all entities in a softmax. That share of the draw follows how often
    each entity occurs, since frequent ones are the usual rivals, and `shifts` weighs each by its chance of being drawn.
    """

    known: KnownAnswers
    count: int
    shared: bool
    self_share: float = 0.0
    frequent_share: float = 0.0
    typed_share: float = 0.0
    importance: float = 0.0
    reverse_shares: Tensor | None = None  # by relation

    def draw(self, queries: Queries, generator: Generator) -> tuple[Candidates, Tensor]:
        """The candidates, with each query's answer first, and the mask [queries, candidates] of those to ignore."""
        spans, entities = self.known.spans(queries), self.known.entities
        answers, anchors = queries.answers[:, None], queries.anchors[:, None]
        size, device = len(answers), answers.device
        own, ignored = [answers], [torch.zeros_like(answers, dtype=torch.bool)]
        if self.self_share:
            left_out = torch.rand(size, 1, generator=generator, device=device) >= self.self_share
            own.append(anchors)
            ignored.append(left_out | self.known.contains(spans, anchors))
        if self.reverse_shares is not None:
            ids, is_wanted = self._reversed(queries, self.reverse_shares[queries.relations, None], generator)
            own.append(ids)
            ignored.append(~is_wanted | self.known.contains(spans, ids))

        if not self.shared:
            unknown = (entities - (spans.stop - spans.start))[:, None]
            shared = answers.new_empty(0)
            ids = self.known.nth_unknown(spans, _below(unknown, self.count, generator)).clamp_(max=entities - 1)
            own.append(self._typed(self.by_frequency(ids, generator), queries, generator))
            ignored.append(
                self.known.contains(spans, own[-1])
                if self.frequent_share or self.typed_share
                else (unknown == 0).expand_as(ids)
            )
        else:
            if self.count >= entities and not self.frequent_share:
                shared = torch.arange(entities, device=device)
            elif self._is_weighed:  # evenly spaced marks from a random start draw no entity twice
                marks = torch.arange(self.count, device=device) + torch.rand((), generator=generator, device=device)
                shared = torch.searchsorted(self._chances[1], marks, right=True).clamp_(max=entities - 1)
            else:
                ids = torch.randint(entities, (self.count,), generator=generator, device=device)
                shared = self.by_frequency(ids, generator).sort().values
            ignored.append(self.known.contains_sorted(spans, shared))
        return Candidates(torch.cat(own, 1), shared), torch.cat(ignored, 1)

    def shifts(self, candidates: Candidates) -> Tensor | None:
        """What to add to the candidates' scores, if anything."""
        if not self._is_weighed:
            return None
        return functional.pad(-self._chances[0][candidates.shared].log(), (candidates.own.shape[1], 0))

    @property
    def _is_weighed(self) -> bool:
        return bool(self.importance) and self.shared and not self.frequent_share and self.count < self.known.entities

    @cached_property
    def _chances(self) -> tuple[Tensor, Tensor]:
        """Each entity's of being drawn, and their running sum. The most frequent are certain."""
        ends, entities = self.known.answers.cpu(), self.known.entities
        frequencies = ends.bincount(minlength=entities).double() / len(ends)
        shares = self.importance * frequencies + (1 - self.importance) / entities
        ordered, certain = shares.sort(descending=True).values, torch.arange(self.count, device="cpu")
        scales = (self.count - certain) / ordered.flip(0).cumsum(0).flip(0)[: self.count]
        chances = (shares * scales.max()).clamp(max=1)
        return chances.float().to(self.known.answers.device), chances.cumsum(0).float().to(self.known.answers.device)

    def _reversed(self, queries: Queries, chances: Tensor, generator: Generator) -> tuple[Tensor, Tensor]:
        """[queries, 1]: an answer of each query's opposite, and whether to use it."""
        known, size, device = self.known, (len(queries.anchors), 1), queries.anchors.device
        opposites = (queries.directed_relations(known.relations) + known.relations) % (2 * known.relations)
        _, start, stop = (ends[:, None] for ends in known.spans(queries._replace(relations=opposites, tails=size[0])))
        ids = known.answers[(start + _below(stop - start, 1, generator)).clamp_(max=len(known.answers) - 1)]
        return ids, (stop > start) & (torch.rand(size, generator=generator, device=device) < chances)

    def _typed(self, ids: Tensor, queries: Queries, generator: Generator) -> Tensor:
        if not self.typed_share:
            return ids
        (answers, starts), relations = self.known.ranges, queries.directed_relations(self.known.relations)[:, None]
        start, stop = starts[relations], starts[relations + 1]
        typed = answers[start + _below(stop - start, ids.shape[1], generator)]
        is_typed = torch.rand(ids.shape, generator=generator, device=ids.device) < self.typed_share
        return torch.where(is_typed, typed, ids)

    def by_frequency(self, uniform: Tensor, generator: Generator) -> Tensor:
        """The ids, with `frequent_share` of them replaced by an end of a random fact."""
        if not self.frequent_share:
            return uniform
        ends, device = self.known.answers, uniform.device
        frequent = ends[torch.randint(len(ends), uniform.shape, generator=generator, device=device)]
        is_frequent = torch.rand(uniform.shape, generator=generator, device=device) < self.frequent_share
        return torch.where(is_frequent, frequent, uniform)


def _below(limits: Tensor, count: int, generator: Generator) -> Tensor:
    """[n, count] uniform whole numbers, each below its row's limit [n, 1]."""
    return torch.randint(1 << 31, (len(limits), count), generator=generator, device=limits.device) * limits >> 31


def is_one_way(triples: Tensor, relations: int) -> Tensor:
    """For each relation. Where facts often hold both ways, a missing reverse is likely to be true."""
    return torch.from_numpy(symmetry(triples.cpu().numpy(), relations) < _MUTUAL).to(triples.device)


def resample(gradient: Tensor, count: int, draws: Tensor) -> Tensor:
    """An unbiased copy of a loss's gradient by the scores, in which at most `count` negatives of a query are non-zero.

    Most of a large pool of negatives is too easy to matter. Picking among them systematically, in proportion to their
    gradients, lets the backward pass skip the rest. `draws` are [queries, 1], and uniform.
    """
    running = gradient[:, 1:].cumsum(1)
    portion = running[:, -1:] / count
    marks = torch.minimum((1 - draws + torch.arange(count, device=gradient.device)) * portion, running[:, -1:])
    picks = (1 + torch.searchsorted(running, marks)).clamp_(max=running.shape[1])
    sparse = torch.zeros_like(gradient).scatter_add_(1, picks, portion.expand(-1, count))
    sparse[:, 0] = gradient[:, 0]
    return sparse
