"""The default for dense graphs."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Generator, Tensor

from kgx.data.graph import Graph
from kgx.data.splitting import merge_repeats
from kgx.kernels.queries import Queries
from kgx.models.base import Frame
from kgx.models.complex import ComplEx
from kgx.models.heads.linking import fit_links
from kgx.models.heads.links import Links


class Linked(ComplEx):
    """ComplEx, plus a bonus for the training facts that join the two entities. Steps train ComplEx alone."""

    calibrated = ("links",)

    def __init__(self, frame: Frame, dim: PositiveInt, init_range: PositiveFloat = 0.01) -> None:
        super().__init__(frame, dim, init_range)
        self.links = Links(frame.entities, frame.relations)

    def read(self, graph: Graph) -> None:
        self.links.read(torch.from_numpy(merge_repeats(graph, "train")[0]))

    def calibrate(self, facts: Tensor) -> None:
        fit_links(self.links, super().score_all, facts)

    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        return self.links.add_to(super().score_all(queries, out), queries)

    def score_triples(self, triples: Tensor, noise: Generator | None = None) -> Tensor:
        return super().score_triples(triples, noise) + self.links(*triples.T)

    def score_relations(self, triples: Tensor) -> Tensor:
        relations = torch.arange(self.frame.relations, device=triples.device)
        every = torch.broadcast_tensors(triples[:, :1], relations, triples[:, 2:])
        return super().score_relations(triples) + self.links(*(ids.flatten() for ids in every)).view_as(every[0])
