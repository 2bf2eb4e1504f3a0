"""LightEA (Mao et al., 2022), as its authors' code has it."""

from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Generator, Tensor
from torch.nn import functional

from kgx.alignment.encoders import NGRAMS, encode
from kgx.alignment.literals import NAME, TRANSLATION
from kgx.alignment.models.base import Setting
from kgx.alignment.propagating import Propagating
from kgx.alignment.propagation import unit
from kgx.alignment.search import Search
from kgx.data.dataset import Arrays


class LightEA(Propagating):
    """Seeds' random labels spread over the graph, and entities are compared by their relation-wise features.

    The literal form spreads names too, and adds both their vectors and their relation-wise features.
    """

    def __init__(
        self,
        setting: Setting,
        dim: PositiveInt | Literal["auto"] = "auto",
        rounds: Annotated[int, Field(ge=1, le=20)] = 2,
        top: PositiveInt | Literal["auto"] = "auto",
        temperature: Annotated[float, Field(ge=0.005)] = 0.02,
        sinkhorn_rounds: NonNegativeInt = 15,
        encoder: str = NGRAMS,
        layers: NonNegativeInt | None = None,
        search: Search = "auto",
    ) -> None:
        super().__init__(setting, dim, top, temperature, search)
        self.hops, self.sinkhorn_rounds, self.encoder, self.layers = rounds, sinkhorn_rounds, encoder, layers
        self.literals.has_attributes = self.literals.has_values
        self._literal: tuple[np.ndarray, list[Tensor]] | None = None

    def vectors(self, state: Arrays, seeds: Tensor, rows: np.ndarray, noise: Generator) -> list[Tensor]:
        structural = self.views.relation_wise(*self.views.propagate(self.labels(seeds, noise), self.hops), rows, noise)
        if not self.literals.used:
            return [structural]
        if self._literal is None or not np.isin(rows, self._literal[0]).all():  # later rounds ask for fewer rows
            entities, relations = self.views.propagate(self._texts(), self.hops)
            fixed = torch.Generator().manual_seed(self.setting.seed)
            self._literal = rows, [entities[rows], self.views.relation_wise(entities, relations, rows, fixed)]
        places = torch.from_numpy(np.searchsorted(self._literal[0], rows))
        return [structural, *(part[places] for part in self._literal[1])]

    def _texts(self) -> Tensor:
        """Each entity's name, in a shared language if there is a translation, plus the mean of its values."""
        device, names = self.setting.device, self.literals.names
        named = names.get(TRANSLATION) or names.get(NAME) or [""] * self.literals.entities
        rows, _, values = self.literals.attributes
        vectors, of_values = encode(named + values, self.encoder, self.layers, self.dim, device).split(
            [len(named), len(values)]
        )
        if len(rows):
            firsts = np.searchsorted(rows[:, 0], np.arange(len(named)))
            ids, starts = (torch.tensor(part, device=device) for part in (rows[:, 2], firsts))
            vectors = vectors + unit(functional.embedding_bag(ids, of_values, starts, mode="sum"))
        return unit(vectors)
