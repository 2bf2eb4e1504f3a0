"""GATv2 attention over each entity's (attribute, value) pairs (Brody et al., 2022)."""

import math

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional

from kgx.kernels.sorting import unrolled

_HIDDEN = 32
_BARE = -4.0  # added to the score of an attribute that has no value, which many entities share
_RANK = 64  # of what the output map adds to the identity


class AttributeAttention(nn.Module):
    """An item's score is u·LeakyReLU(W[entity; attribute; value]), and an entity is its values' weighted sum, mapped.

    The entity that attends is the mean of its values. Texts' vectors are fixed, and an attribute has a learned one too.
    """

    def __init__(self, items: Tensor, entities: int, attributes: Tensor, values: Tensor, noise: Generator) -> None:
        """`items` are [n, 3] in order of entity, and index the entities and the two tables of vectors.

        `values` begins with the `attributes`, for the items that have no value.
        """
        super().__init__()
        self.items, self.attributes, self.values, dim = items, attributes, values, values.shape[1]
        self.starts = torch.searchsorted(items[:, 0].contiguous(), torch.arange(entities + 1, device=items.device))

        def weight(*shape: int, spread: float = 0.0) -> nn.Parameter:
            return nn.Parameter((spread * torch.randn(shape, generator=noise)).to(items.device))

        self.of_entity, self.of_attribute, self.of_value = (weight(dim, _HIDDEN, spread=0.3) for _ in range(3))
        self.kinds, self.reading = weight(len(attributes), _HIDDEN), weight(_HIDDEN, 1, spread=0.1)
        self.down, self.up = weight(dim, _RANK, spread=1.0), weight(_RANK, dim)

    def forward(self, entities: Tensor) -> tuple[Tensor, Tensor]:
        """The entities' vectors, of unit length, and the attention of each of their items in turn."""
        owner, rows = unrolled(self.starts[entities], self.starts[entities + 1])
        offsets = torch.searchsorted(owner, torch.arange(len(entities), device=owner.device))
        _, attribute, value = self.items[rows].T
        distinct, value = value.unique(return_inverse=True)
        values = self.values.index_select(0, distinct)
        hidden = (
            functional.embedding_bag(value, values @ self.of_entity, offsets).index_select(0, owner)
            + (self.attributes @ self.of_attribute + self.kinds).index_select(0, attribute)
            + (values @ self.of_value).index_select(0, value)
        )
        scores = (functional.leaky_relu(hidden, 0.2) @ self.reading)[:, 0]
        odds = (scores + _BARE * (distinct < len(self.attributes))[value]).clamp(-30, 30).exp()
        attention = odds / odds.new_zeros(len(entities)).index_add(0, owner, odds).index_select(0, owner)
        summed = functional.embedding_bag(value, values, offsets, mode="sum", per_sample_weights=attention)
        scale = 1 / (values.shape[1] * math.sqrt(_RANK))  # so that one learning rate suits the map and the attention
        return functional.normalize(torch.addmm(summed, summed @ self.down, self.up, alpha=scale)), attention

    @torch.no_grad()
    def everyone(self) -> tuple[Tensor, Tensor]:
        parts = [self(part) for part in torch.arange(len(self.starts) - 1, device=self.starts.device).split(2048)]
        return torch.cat([vectors for vectors, _ in parts]), torch.cat([attention for _, attention in parts])
