"""What every model is: a query built from an entity and a relation, and a comparison of it with candidate entities."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional

from kgx.kernels.comparisons import Comparison
from kgx.kernels.gradient import Candidates
from kgx.kernels.queries import Queries
from kgx.kernels.table import Table, compare, compare_all

Rows = Tensor
"""[n, columns]. A complex row holds its real parts, then its imaginary parts."""


class Frame(NamedTuple):
    """What a model is told besides its own settings."""

    entities: int
    relations: int
    margin: float  # distance models scale their space to it
    reciprocal: bool = False  # whether head queries have relations of their own
    dropout: float = 0.0  # of the anchor's coordinates, in training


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
    key: Callable[[Rows], Rows] | None = None
    """What queries are compared with, made from entities' rows. Without it they are the rows, which is faster."""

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

    def encode(self, queries: Queries, noise: Generator | None = None) -> Encoded:
        """With `noise`, dropout is on."""
        anchors = self.entities(queries.anchors)
        given = drop(anchors, self.frame.dropout, noise)
        if self.frame.reciprocal:
            relations = self.relations(queries.directed_relations(self.frame.relations))
            return Encoded(self.tail_query(given, relations), anchors, relations)
        relations = self.relations(queries.relations)
        sizes = [queries.tails, len(anchors) - queries.tails]
        (heads, tails), (forward, backward) = given.split(sizes), relations.split(sizes)
        vectors = torch.cat([self.tail_query(heads, forward), self.head_query(tails, backward)])
        return Encoded(vectors, anchors, relations)

    def score(self, vectors: Rows, candidates: Candidates) -> Tensor:
        """[queries, own + shared]."""
        if self.key is None:
            return self.rescale(self.entities.compare(self.comparison, vectors, candidates))
        own, shared = candidates
        ids, places = torch.cat([own.flatten(), shared]).unique(return_inverse=True)
        renumbered = Candidates(places[: own.numel()].view_as(own), places[own.numel() :])
        return self.rescale(compare(self.comparison, vectors, self._keys(self.entities(ids)), renumbered))

    @torch.no_grad()
    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        """[queries, entities], reusing the memory of `out` if given."""
        vectors = self.encode(queries).vectors
        out = vectors.new_empty(len(vectors), len(self.entities)) if out is None else out
        return self.rescale(compare_all(self.comparison, vectors, self._keys(self.entities.weight), out))

    def score_triples(self, triples: Tensor, noise: Generator | None = None) -> Tensor:
        """[n] for [n, 3] ids of head, relation and tail."""
        queries = Queries.of(triples, len(triples))
        each = torch.arange(len(triples), device=triples.device)
        vectors, keys = self.encode(queries, noise).vectors, self._keys(self.entities(queries.answers))
        return self.rescale(compare(self.comparison, vectors, keys, Candidates(each[:, None], each[:0])))[:, 0]

    @torch.no_grad()
    def similarities(self, ids: Tensor) -> Tensor:
        """[ids, entities]: minus the model's own distance if it has one, and otherwise the cosine."""
        rows = self.entities.weight
        if self.comparison.is_distance and self.key is None:
            return compare_all(self.comparison, rows[ids], rows, rows.new_empty(len(ids), len(rows)))
        return functional.normalize(rows[ids]) @ rows.T / rows.norm(dim=1).clamp(min=1e-12)

    def _keys(self, rows: Rows) -> Rows:
        return rows if self.key is None else self.key(rows)


def drop(rows: Tensor, rate: float, noise: Generator | None) -> Tensor:
    if noise is None or rate == 0:
        return rows
    return rows * torch.rand(rows.shape, generator=noise, device=rows.device).ge_(rate).div_(1 - rate)


def multiply(left: Rows, real: Tensor, imaginary: Tensor) -> Rows:
    """The complex product, coordinate by coordinate."""
    a, b = left.chunk(2, 1)
    return torch.cat([a * real - b * imaginary, a * imaginary + b * real], 1)
