"""What every model is: a query built from an entity and a relation, and a comparison of it with candidate entities."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgx.kernels.comparisons import Comparison
from kgx.kernels.gradient import Candidates
from kgx.kernels.queries import Queries
from kgx.kernels.table import Table

Rows = Tensor
"""[n, columns]. A complex row holds its real parts, then its imaginary parts."""


class Frame(NamedTuple):
    """What a model is told besides its own settings."""

    entities: int
    relations: int
    margin: float  # distance models scale their space to it
    reciprocal: bool = False  # whether head queries have relations of their own


class Encoded(NamedTuple):
    """Query vectors, and the rows they were built from."""

    vectors: Rows
    anchors: Rows
    relations: Rows


class Model(nn.Module):
    """A scoring function. Higher is always more plausible.

    A subclass takes a `Frame` and then its settings, whose annotations are the schema of `model.*`.
    """

    comparison: Comparison

    def __init__(self, frame: Frame, entity_columns: int, relation_columns: int) -> None:
        super().__init__()
        self.frame = frame
        self.entities = Table(torch.empty(frame.entities, entity_columns))
        self.relations = Table(torch.empty(frame.relations * (2 if frame.reciprocal else 1), relation_columns))

    def initialise(self) -> None:
        """Draw the starting weights."""
        raise NotImplementedError

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        raise NotImplementedError

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        raise NotImplementedError

    def rescale(self, scores: Tensor) -> Tensor:
        """From the comparison's sums to scores."""
        return scores

    def squared_moduli(self, rows: Rows) -> Tensor:
        """The squared size of each coordinate, for regularisers."""
        return rows.square()

    def encode(self, queries: Queries) -> Encoded:
        anchors = self.entities(queries.anchors)
        if self.frame.reciprocal:
            relations = self.relations(queries.directed_relations(self.frame.relations))
            return Encoded(self.tail_query(anchors, relations), anchors, relations)
        relations = self.relations(queries.relations)
        sizes = [queries.tails, len(anchors) - queries.tails]
        (heads, tails), (forward, backward) = anchors.split(sizes), relations.split(sizes)
        vectors = torch.cat([self.tail_query(heads, forward), self.head_query(tails, backward)])
        return Encoded(vectors, anchors, relations)

    def score(self, vectors: Rows, candidates: Candidates) -> Tensor:
        """[queries, own + shared]."""
        return self.rescale(self.entities.compare(self.comparison, vectors, candidates))

    @torch.no_grad()
    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        """[queries, entities], reusing the memory of `out` if given."""
        vectors = self.encode(queries).vectors
        out = vectors.new_empty(len(vectors), len(self.entities)) if out is None else out
        return self.rescale(self.entities.compare_all(self.comparison, vectors, out))

    def score_triples(self, triples: Tensor) -> Tensor:
        """[n] for [n, 3] ids of head, relation and tail."""
        queries = Queries.of(triples, len(triples))
        return self.score(self.encode(queries).vectors, Candidates(queries.answers[:, None], queries.answers[:0]))[:, 0]


def multiply(left: Rows, real: Tensor, imaginary: Tensor) -> Rows:
    """The complex product, coordinate by coordinate."""
    a, b = left.chunk(2, 1)
    return torch.cat([a * real - b * imaginary, a * imaginary + b * real], 1)
