"""ConvE (Dettmers et al., 2018)."""

import math
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Generator, Tensor, nn
from torch.nn import functional

from kgx.kernels.chunks import block_size
from kgx.kernels.comparisons import DOT
from kgx.models.base import Frame, Model, Rows, drop

Rate = Annotated[float, Field(ge=0, lt=1)]
_QUERIES = 96


class ConvE(Model):
    """The head and the relation, as two images one above the other, pass through 3 × 3 filters and a linear layer.

    The score is the product of that with t, plus a bias that is the last column of t's row.
    """

    comparison = DOT

    def __init__(
        self,
        frame: Frame,
        dim: PositiveInt,
        filters: PositiveInt = 32,
        filter_dropout: Rate = 0.2,
        hidden_dropout: Rate = 0.3,
    ) -> None:
        super().__init__(frame, dim + 1, dim)
        self.rates, self.width = (filter_dropout, hidden_dropout), max(3, math.ceil(math.sqrt(2 * dim)))
        self.height = max(2, math.ceil(dim / self.width))  # of one image, which zeros fill up
        self.convolution = nn.Conv2d(1, filters, 3, bias=False)
        self.linear = nn.Linear(filters * (2 * self.height - 2) * (self.width - 2), dim, bias=False)
        self.norms = nn.ModuleList([nn.BatchNorm2d(1), nn.BatchNorm2d(filters), nn.BatchNorm1d(dim)])

    def initialise(self) -> None:
        for table in self.entities, self.relations:
            nn.init.xavier_normal_(table.weight)
        nn.init.zeros_(self.entities.weight[:, -1])
        for layer in self.convolution, self.linear:
            layer.reset_parameters()

    def build(self, anchors: Rows, ids: Tensor, tails: int, noise: Generator | None = None) -> tuple[Rows, Rows]:
        relations = self.relations(ids)
        self.norms[2].train(self.training and len(ids) > 1)  # one query has no variance
        both = functional.pad(
            torch.stack([anchors[:, :-1], relations], 1), (0, self.height * self.width - relations.shape[1])
        )
        images = both.view(len(ids), 1, -1, self.width)
        # Outside training no statistic spans the batch, so a few queries' maps at a time can stay in the cache.
        parts = [images] if self.training else images.split(block_size(_QUERIES, ids.device))
        hidden = torch.cat([self.linear(self._maps(part, noise).flatten(1)) for part in parts])
        return functional.pad(self.norms[2](drop(hidden, self.rates[1], noise)).relu(), (0, 1), value=1.0), relations

    def _maps(self, images: Tensor, noise: Generator | None) -> Tensor:
        maps = self.norms[1](self.convolution(self.norms[0](images))).relu_()
        return maps * drop(maps.new_ones(*maps.shape[:2], 1, 1), self.rates[0], noise) if noise else maps

    def positions(self) -> Rows:
        return self.entities.weight[:, :-1]
