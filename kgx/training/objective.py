"""The loss of one step of training an embedding."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Generator, Tensor

from kgx.models.base import Model
from kgx.training.batches import Batch, Batches, seed_for
from kgx.training.crew import ALONE, Crew
from kgx.training.losses import masked
from kgx.training.negatives import Negatives, resample
from kgx.training.regularizers import Regularizer, relation_loss


@dataclass
class NegativeSampling:
    """Facts should outscore their corruptions. The loss depends only on the weights and the step's number."""

    model: Model
    batches: Batches
    negatives: Negatives
    loss: Callable[[Tensor, Batch], Tensor]  # [queries], from scores whose first column is the answer's
    steps: int
    backward_negatives: int | None = None
    regularizer: Regularizer | None = None
    penalty: float = 0.0
    relation_weight: float = 0.0
    further: Callable[[Batch, Generator], Tensor] | None = None  # a loss to add
    between_epochs: Callable[[], None] | None = None

    @cached_property
    def generator(self) -> Generator:
        return torch.Generator(self.batches.triples.device)

    def begin(self, step: int) -> tuple[Tensor, int]:
        """All that the host does for a step. It returns the arguments of `of`."""
        self.generator.manual_seed(seed_for(self.batches.seed, 2, step))
        if step % self.batches.per_epoch == 0:
            self.model.grow(self.batches.triples, step / self.steps, self.generator)
            if step and self.between_epochs:
                self.between_epochs()
        return self.batches.planned(step)

    def of(self, rows: Tensor, tails: int, crew: Crew = ALONE) -> Tensor:
        """The loss of a batch, or of this process's part of it. It never waits for the device."""
        batch, generator, count = self.batches.of(rows, tails), self.generator, self.backward_negatives or 0
        candidates, ignored = self.negatives.draw(batch.queries, generator)
        is_resampled = 0 < count < ignored.shape[1] - 1
        draws = torch.rand(len(rows), int(is_resampled), generator=generator, device=rows.device)
        if crew.size > 1:
            batch, mine = crew.part(batch)
            candidates, ignored, draws = candidates._replace(own=candidates.own[mine]), ignored[mine], draws[mine]
            generator.manual_seed(seed_for(generator.initial_seed(), crew.rank))  # dropout differs between parts
        encoded = self.model.encode(batch.queries, generator)
        scores = self.model.score(encoded, candidates)
        if is_resampled:
            scores.register_hook(lambda gradient: resample(gradient, count, draws))
        loss = batch.weights @ self.loss(masked(scores, ignored, self.negatives.shifts(candidates)), batch)
        if self.penalty or self.relation_weight:
            answers = self.model.entities(batch.queries.answers)
        if self.regularizer and self.penalty:
            loss = loss + self.penalty * self.regularizer(self.model, batch, encoded, answers)
        if self.relation_weight:
            loss = loss + self.relation_weight * relation_loss(self.model, batch, encoded, answers, generator)
        return loss + self.further(batch, generator) if self.further else loss
