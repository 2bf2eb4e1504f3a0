"""The loss of one step of training an embedding."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from kgx.models.base import Model
from kgx.training.batches import Batch, Batches, seed_for
from kgx.training.losses import IGNORED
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

    def __call__(self, step: int) -> Tensor:
        batch = self.batches.at(step)
        generator = torch.Generator(batch.weights.device).manual_seed(seed_for(self.batches.seed, 2, step))
        if step % self.batches.per_epoch == 0:
            self.model.grow(self.batches.triples, step / self.steps, generator)
            if step and self.between_epochs:
                self.between_epochs()
        candidates, ignored = self.negatives.draw(batch.queries, generator)
        encoded = self.model.encode(batch.queries, generator)
        scores = self.model.score(encoded, candidates)
        if (count := self.backward_negatives) and count < scores.shape[1] - 1:
            scores.register_hook(lambda gradient: resample(gradient, count, generator))
        loss = batch.weights @ self.loss(torch.where(ignored, IGNORED, scores), batch)
        if self.penalty or self.relation_weight:
            answers = self.model.entities(batch.queries.answers)
        if self.regularizer and self.penalty:
            loss = loss + self.penalty * self.regularizer(self.model, batch, encoded, answers)
        if self.relation_weight:
            loss = loss + self.relation_weight * relation_loss(self.model, batch, encoded, answers, generator)
        return loss + self.further(batch, generator) if self.further else loss
