"""TransR (Lin et al., 2015)."""

from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Generator, Tensor, nn

from kgx.kernels.comparisons import NORMS
from kgx.kernels.gradient import Candidates
from kgx.kernels.queries import Queries
from kgx.kernels.table import compare, compare_all
from kgx.models.base import Encoded, Frame, Rows
from kgx.models.matrices import MatrixModel, is_grouped


class TransR(MatrixModel):
    """A translation in the relation's own space: the score is −‖h·M + r − t·M‖, and M starts as the identity.

    A relation's row is M less the identity, and then r. The norm is L1, or with `norm=2` the squared L2.
    """

    def __init__(
        self, frame: Frame, dim: PositiveInt, norm: Literal[1, 2] = 1, init_scale: PositiveFloat = 1.0
    ) -> None:
        super().__init__(frame, dim, dim)
        self.bound = init_scale * ((frame.margin + 2) / dim) ** (1 / norm)
        self.comparison = NORMS[norm]

    def initialise(self) -> None:
        nn.init.zeros_(self.relations.weight)
        for weights in self.entities.weight, self.relations.weight[:, -self.dim :]:
            nn.init.uniform_(weights, -self.bound, self.bound)

    def build(self, anchors: Rows, ids: Tensor, tails: int, noise: Generator | None = None) -> tuple[Rows, None]:
        change, shift = self.mapped(anchors, ids)
        return anchors + change + torch.cat([shift[:tails], -shift[tails:]]), None

    def score(self, encoded: Encoded, candidates: Candidates, again: bool = False) -> Tensor:
        """An entity is mapped once for each relation that it is a candidate of, or else for each query."""
        relations, ids, count = self.relation_ids(encoded.queries)[0], candidates.flat(), len(self.entities)
        if is_grouped(relations):
            codes, places = (relations[:, None] * count + ids).unique(return_inverse=True)
            distinct, sizes = (codes // count).unique_consecutive(return_counts=True)
            groups = zip((codes % count).split(sizes.tolist()), self._matrices(self.relations(distinct)), strict=True)
            keys = torch.cat([self.entities(some) @ matrix for some, matrix in groups])
        else:
            rows = self.entities(ids.flatten()).view(*ids.shape, self.dim)
            keys = (rows @ self._matrices(self.relations(relations))).flatten(0, 1)
            places = torch.arange(len(keys), device=ids.device).view_as(ids)
        return compare(self.comparison, encoded.vectors, keys, Candidates(places, candidates.shared[:0]))

    @torch.no_grad()
    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        vectors, ids = self.encode(queries).vectors, self.relation_ids(queries)[0]
        out = vectors.new_empty(len(vectors), len(self.entities)) if out is None else out
        distinct, sizes = ids.unique_consecutive(return_counts=True)  # a ranking has its queries in order of relation
        for relation, some, scores in zip(
            distinct, vectors.split(sizes.tolist()), out.split(sizes.tolist()), strict=True
        ):
            compare_all(
                self.comparison, some, self.entities.weight @ self._matrices(self.relations(relation[None]))[0], scores
            )
        return out

    def _matrices(self, relations: Rows) -> Tensor:
        return relations[:, : self.dim**2].view(-1, self.dim, self.dim) + torch.eye(self.dim, device=relations.device)
