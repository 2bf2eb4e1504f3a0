"""What every model is: a query built from an entity and a relation, and a comparison of it with candidate entities."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional

from kgx.data.graph import Graph
from kgx.errors import UserError
from kgx.kernels.chunks import in_parts
from kgx.kernels.comparisons import Comparison
from kgx.kernels.gradient import Candidates
from kgx.kernels.jit import is_fused
from kgx.kernels.queries import Queries
from kgx.kernels.table import Table, compare, compare_all

IGNORED = -1e30
"""The score of a candidate that does not count. It adds nothing to any loss and, unlike −∞, makes no NaN."""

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
    """Query vectors, and what they were built from."""

    queries: Queries
    vectors: Rows
    anchors: Rows
    relations: Rows | None  # unless they are matrices, or several to a query


class Model(nn.Module):
    """A scoring function. Higher is always more plausible.

    A subclass takes a `Frame` and then its settings, whose annotations are the schema of `model.*`. Most define only
    `comparison`, `initialise` and the two queries.
    """

    comparison: Comparison
    parts = 1  # numbers to a coordinate, for regularisers
    least_distance = 0.0  # from which a distance model's margin counts
    calibrated: tuple[str, ...] = ()  # the submodules that `calibrate` fits, which no step trains
    key: Callable[[Rows], Rows] | None = None
    """What queries are compared with, made from entities' rows. Without it they are the rows, which is faster."""
    relation_query: Callable[[Rows, Rows], Rows] | None = None
    """From a head's and a tail's rows, what scores the triple when compared with a relation's row, if anything does."""

    def __init__(self, frame: Frame, entity_columns: int, relation_columns: int, rows_a_relation: int = 1) -> None:
        super().__init__()
        self.frame, self.directions = frame, frame.relations * (2 if frame.reciprocal else 1)
        self.entities = Table(torch.empty(frame.entities, entity_columns))
        self.relations = Table(torch.empty(self.directions * rows_a_relation, relation_columns))

    def initialise(self) -> None:
        """Draw the starting weights."""
        raise NotImplementedError

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        raise NotImplementedError

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        raise UserError(f"{type(self).__name__} has no head query of its own, so it needs model.reciprocal=true.")

    def rescale(self, scores: Tensor) -> Tensor:
        """From the comparison's sums to scores."""
        return scores

    def coordinates(self, rows: Rows) -> Tensor:
        """[n, parts, coordinates]: the numbers whose moduli N3 penalises."""
        return rows.view(len(rows), self.parts, -1)

    def read(self, graph: Graph) -> None:
        """Index the training facts, if scores depend on them. Link prediction calls this first."""

    def calibrate(self, facts: Tensor) -> None:
        """Fit what only held-out facts can show, before each validation."""

    def grow(self, triples: Tensor, done: float, noise: Generator) -> None:
        """Change what gradients cannot, before each epoch. `done` is the share of training that has passed."""

    def margins(self, queries: Queries) -> Tensor | float:
        """For the margin loss."""
        return self.frame.margin

    def relation_ids(self, queries: Queries) -> tuple[Tensor, int]:
        """Each query's relation, and how many at the front go from head to tail. With inverse relations all do."""
        if self.frame.reciprocal:
            return queries.directed_relations(self.frame.relations), len(queries.relations)
        return queries.relations, queries.tails

    def build(self, anchors: Rows, ids: Tensor, tails: int, noise: Generator | None = None) -> tuple[Rows, Rows | None]:
        """The queries' vectors, and the relations' rows. The first `tails` ask for tails."""
        relations = self.relations(ids)
        if tails in (0, len(ids)):
            return (self.tail_query if tails else self.head_query)(anchors, relations), relations
        (heads, others), (forward, backward) = (rows.split([tails, len(ids) - tails]) for rows in (anchors, relations))
        return torch.cat([self.tail_query(heads, forward), self.head_query(others, backward)]), relations

    def encode(self, queries: Queries, noise: Generator | None = None) -> Encoded:
        """With `noise`, dropout is on."""
        anchors = self.entities(queries.anchors)
        vectors, relations = self.build(drop(anchors, self.frame.dropout, noise), *self.relation_ids(queries), noise)
        return Encoded(queries, vectors, anchors, relations)

    def score(self, encoded: Encoded, candidates: Candidates, again: bool = False) -> Tensor:
        """[queries, own + shared]. The table itself takes one comparison a step, so a further one must say `again`."""
        if self.key is None and not again:
            return self.rescale(self.entities.compare(self.comparison, encoded.vectors, candidates))
        own, shared = candidates
        ids, places = _distinct(torch.cat([own.flatten(), shared]), len(self.entities))
        renumbered = Candidates(places[: own.numel()].view_as(own), places[own.numel() :])
        return self.rescale(compare(self.comparison, encoded.vectors, self._keys(self.entities(ids)), renumbered))

    @torch.no_grad()
    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        """[queries, entities], reusing the memory of `out` if given."""
        vectors = self.encode(queries).vectors
        out = vectors.new_empty(len(vectors), len(self.entities)) if out is None else out
        return self.rescale(compare_all(self.comparison, vectors, self._keys(self.entities.weight), out))

    def score_triples(self, triples: Tensor, noise: Generator | None = None) -> Tensor:
        """[n] for [n, 3] ids of head, relation and tail."""
        queries = Queries.of(triples, len(triples))
        answers = Candidates(queries.answers[:, None], queries.answers[:0])
        return self.score(self.encode(queries, noise), answers, again=torch.is_grad_enabled())[:, 0]

    @torch.no_grad()
    def score_relations(self, triples: Tensor) -> Tensor:
        """[n, relations] for the triples' heads and tails."""
        count = self.frame.relations
        if self.relation_query is None:
            every = triples[:, None].repeat(1, count, 1)
            every[..., 1] = torch.arange(count, device=triples.device)
            return in_parts(self.score_triples, every.view(-1, 3)).view(-1, count)
        vectors = self.relation_query(self.entities(triples[:, 0]), self.entities(triples[:, 2]))
        out = vectors.new_empty(len(vectors), count)
        return self.rescale(compare_all(self.comparison, vectors, self.relations.weight[:count], out))

    @torch.no_grad()
    def similarities(self, ids: Tensor) -> Tensor:
        """[ids, entities]: minus the model's own distance if that compares two entities, and otherwise the cosine."""
        comparison, rows = self.comparison, self.positions()
        if comparison.is_distance and rows.shape == self.entities.weight.shape and len({*comparison.parts}) == 1:
            return compare_all(comparison, rows[ids], rows, rows.new_empty(len(ids), len(rows)))
        return functional.normalize(rows[ids]) @ rows.T / rows.norm(dim=1).clamp(min=1e-12)

    def positions(self) -> Rows:
        """The columns that say where each entity lies."""
        return self.entities.weight

    def relation_rows(self) -> Rows:
        """For export."""
        return self.relations.weight

    def uncertainties(self) -> dict[str, Tensor]:
        """For `entities`, and perhaps `relations`, the variance that the model gives each."""
        return {}

    def _keys(self, rows: Rows) -> Rows:
        return rows if self.key is None else self.key(rows)


def _distinct(ids: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """These ids below `count`, in a list no longer than either, and the place of each in it."""
    if is_fused(ids):
        return ids.unique(return_inverse=True)
    if len(ids) <= count:
        return ids, torch.arange(len(ids), device=ids.device)
    return ids[:1].repeat(count).scatter_(0, ids, ids), ids


def drop(rows: Tensor, rate: float, noise: Generator | None) -> Tensor:
    if noise is None or rate == 0:
        return rows
    return rows * torch.rand(rows.shape, generator=noise, device=rows.device).ge_(rate).div_(1 - rate)


def multiply(left: Rows, real: Tensor, imaginary: Tensor) -> Rows:
    """The complex product, coordinate by coordinate."""
    a, b = left.chunk(2, 1)
    return torch.cat([a * real - b * imaginary, a * imaginary + b * real], 1)
