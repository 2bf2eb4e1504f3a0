"""What turns any model's scores into confidences."""

import torch
from torch import Generator, Tensor, nn

from kgx.kernels.chunks import block_size, in_parts
from kgx.kernels.queries import Queries
from kgx.models.base import Model


class Head(nn.Module):
    """A learned linear map gives a triple's strength. The logistic function or a rectifier bounds that to [0, 1]."""

    centre: Tensor

    def __init__(self, rectified: bool = False) -> None:
        super().__init__()
        self.rectified = rectified
        self.log_scale = nn.Parameter(torch.full((1, 1), 0.25 if rectified else 1.0).log())  # so both start as steep
        self.bias = nn.Parameter(torch.zeros(1, 1))
        self.register_buffer("centre", torch.zeros(1, 1))

    @property
    def scale(self) -> Tensor:
        """Positive, so that a higher score always means a higher confidence."""
        return self.log_scale.exp()

    @torch.no_grad()
    def start(self, scores: Tensor, confidence: float) -> None:
        """Make triples with these scores start at about this confidence, whatever the range of the model's scores."""
        self.centre.fill_(scores.mean())
        self.bias.fill_(confidence).clamp_(0.01, 0.99)
        if not self.rectified:
            self.bias.logit_()

    def linear(self, scores: Tensor) -> Tensor:
        return torch.addcmul(self.bias - self.scale * self.centre, self.scale, scores)

    def of_triples(self, scores: Tensor, triples: Tensor) -> Tensor:
        return self.linear(scores[:, None])[:, 0]

    def of_all_tails(self, scores: Tensor, queries: Queries) -> Tensor:
        """The strengths [queries, entities], in the memory of the scores."""
        return torch.addcmul(self.bias - self.scale * self.centre, self.scale, scores, out=scores)

    def bound(self, strengths: Tensor) -> Tensor:
        return strengths.clamp(0, 1) if self.rectified else strengths.sigmoid()

    def error(self, strengths: Tensor, targets: Tensor) -> Tensor:
        """The confidence less its target. Where a rectifier is flat and wrong its slope goes on, so that it learns."""
        if not self.rectified:
            return strengths.sigmoid() - targets
        is_met = ((targets <= 0) & (strengths < 0)) | ((targets >= 1) & (strengths > 1))
        return (strengths - targets).masked_fill(is_met, 0)


class Uncertain(nn.Module):
    """A model under a head. It scores by strength, which orders triples as confidence does but never saturates."""

    def __init__(self, embedding: Model, head: Head) -> None:
        super().__init__()
        self.embedding, self.head = embedding, head

    def score_triples(self, triples: Tensor, noise: Generator | None = None) -> Tensor:
        return self.head.of_triples(self.embedding.score_triples(triples, noise), triples)

    @torch.no_grad()
    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        """For tail queries alone: a confidence belongs to a triple, and not to the end that was asked for."""
        return self.head.of_all_tails(self.embedding.score_all(queries, out), queries)

    @torch.no_grad()
    def confidences(self, triples: Tensor, noise: Generator | None = None) -> Tensor:
        chunk = max(1, block_size(2**19, triples.device) // self.embedding.entities.weight.shape[1])
        return self.head.bound(in_parts(lambda part: self.score_triples(part, noise), triples, chunk))

    def moments(self, triples: Tensor, passes: int, noise: Generator) -> Tensor:
        """[2, n]: the mean confidence and its mean square, over passes with dropout on."""
        sums = torch.zeros(2, len(triples), device=triples.device)
        for _ in range(passes):
            confidences = self.confidences(triples, noise)
            sums += torch.stack([confidences, confidences.square()])
        return sums / passes
