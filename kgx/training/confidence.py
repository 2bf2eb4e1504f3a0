"""The losses of an uncertain graph: facts against their confidences, and further triples against theirs."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Generator, Tensor

from kgx.kernels.gradient import Candidates
from kgx.kernels.queries import Queries
from kgx.models.base import IGNORED, Model
from kgx.models.heads import Head, Uncertain
from kgx.training.batches import Batch
from kgx.training.negatives import Negatives


@dataclass
class SquaredError:
    """A fact's squared error, and `weight` times the mean of its negatives', whose confidence should be 0."""

    head: Head
    confidences: Tensor  # of all the training facts
    weight: float

    def __call__(self, scores: Tensor, batch: Batch) -> Tensor:
        counted = scores > IGNORED / 2
        strengths = self.head.linear(scores.where(counted, 0))
        own = self.head.error(strengths[:, 0], self.confidences[batch.rows]).square()
        false = self.head.error(strengths[:, 1:], scores.new_zeros(())).square() * counted[:, 1:]
        return own + self.weight * false.sum(1) / counted[:, 1:].sum(1).clamp(min=1)


class Examples(NamedTuple):
    triples: Tensor  # [n, 3]
    targets: Tensor
    over: Tensor  # the weight of a squared error above the target
    under: Tensor  # and of one below it
    scores: Tensor | None = None  # the embedding's, if the supply has a quicker way to them than triple by triple


class Supply(Protocol):
    def __call__(self, batch: Batch, generator: Generator) -> Examples: ...


@dataclass
class FalseHeads:
    """The batch's facts with other heads. They are scored as any triple is, even by a model with inverse relations."""

    model: Model
    negatives: Negatives
    count: int  # a fact
    weight: float

    def __call__(self, batch: Batch, generator: Generator) -> Examples:
        known, (_, relations, tails, _) = self.negatives.known, batch.queries
        uniform = torch.randint(known.entities, (len(tails), self.count), generator=generator, device=tails.device)
        heads = self.negatives.by_frequency(uniform, generator)
        asked, scores = Queries(tails, relations, tails, 0), None
        is_false = ~known.contains(known.spans(asked), heads)
        if not (self.model.frame.reciprocal or self.model.frame.dropout):  # then one head query gives the same scores
            scores = self.model.score(self.model.encode(asked), Candidates(heads, tails[:0]), again=True).flatten()
        triples = torch.stack(torch.broadcast_tensors(heads, relations[:, None], tails[:, None]), -1).view(-1, 3)
        weights = (self.weight / self.count * batch.weights[:, None] * is_false).flatten()
        return Examples(triples, torch.zeros_like(weights), weights, weights, scores)


@dataclass
class Sampled:
    """A draw from a list of labelled triples: `per_fact` for each fact of the batch, together weighing `weight`."""

    triples: Tensor
    targets: Tensor
    per_fact: float
    weight: float
    is_floor: bool = False  # whether a confidence above the target is no error

    def __call__(self, batch: Batch, generator: Generator) -> Examples:
        count, device = max(1, round(self.per_fact * len(batch.rows))), self.triples.device
        rows = torch.randint(len(self.triples), (count,), generator=generator, device=device)
        weights = torch.full((count,), batch.share * self.weight / count, device=device)
        return Examples(self.triples[rows], self.targets[rows], weights * (not self.is_floor), weights)


@dataclass
class FurtherExamples:
    """The loss of all that the supplies give for a step."""

    model: Uncertain
    supplies: list[Supply]

    def __call__(self, batch: Batch, generator: Generator) -> Tensor:
        parts = [supply(batch, generator) for supply in self.supplies]
        parts.sort(key=lambda part: part.scores is None)
        triples, targets, over, under = map(torch.cat, zip(*(part[:4] for part in parts), strict=True))
        scores = [part.scores for part in parts if part.scores is not None]
        if len(rest := triples[sum(map(len, scores)) :]):
            scores.append(self.model.embedding.score_triples(rest, generator))
        error = self.model.head.error(self.model.head.of_triples(torch.cat(scores), triples), targets)
        return torch.where(error > 0, over, under) @ error.square()
