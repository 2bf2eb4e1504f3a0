"""A graph as the cells of a tensor, each true, false, a number or unobserved."""

from typing import Literal, NamedTuple

import numpy as np

from kgx.data.corruption import corrupt
from kgx.data.graph import Graph
from kgx.data.splitting import merge_repeats
from kgx.errors import UserError

World = Literal["closed", "open", "given"]

_SMALL, _FULL = 2_000_000, 0.002  # a tensor of at most so many cells, with at least this share of facts, is closed
_MOST_CELLS = 100_000_000


class Cells(NamedTuple):
    triples: np.ndarray  # [n, 3], each once
    values: np.ndarray

    def where(self, rows: np.ndarray) -> Cells:
        return Cells(self.triples[rows], self.values[rows])


def two_kinds(graph: Graph) -> tuple[np.ndarray, np.ndarray] | None:
    """The heads and the tails, if no entity is both."""
    heads, tails = (np.unique(ends) for ends in graph.triples[:, ::2].T)
    return (
        (heads, tails) if len(heads) + len(tails) == len(graph.entities) and not np.isin(heads, tails).any() else None
    )


def world_of(graph: Graph) -> World:
    """How to take the cells that are not listed: as unobserved beside given values, and otherwise as false."""
    size = np.prod(graph.shape, dtype=np.float64)
    return "given" if graph.values else "closed" if size <= _SMALL and len(graph.triples) >= _FULL * size else "open"


def check_world(graph: Graph, world: World) -> None:
    if world == "given" and not graph.values:
        raise UserError("train.world=given needs a fourth column of values, or a matrix.")
    if world == "closed" and (size := np.prod(graph.shape, dtype=np.float64)) > _MOST_CELLS:
        raise UserError(f"This closed world has {size:,.0f} cells, over {_MOST_CELLS:,}. Use train.world=open.")


def observe(graph: Graph, splits: tuple[str, ...], world: World, negatives: int) -> Cells:
    """The cells that these splits tell of. An open world gives each fact `negatives` false corruptions."""
    triples, values = merge_repeats(graph, *splits)
    if world == "given":
        return Cells(triples, values)
    cells = _with_false(graph, splits, triples, values > 0, negatives if world == "open" else None)
    if kinds := two_kinds(graph):  # then no other cell could be true, and calling it false would be no feat
        return cells.where(np.isin(cells.triples[:, 0], kinds[0]) & np.isin(cells.triples[:, 2], kinds[1]))
    return cells


def _with_false(
    graph: Graph, splits: tuple[str, ...], triples: np.ndarray, is_true: np.ndarray, negatives: int | None
) -> Cells:
    facts = triples[is_true]
    if negatives is None:
        truth = np.zeros(graph.shape, np.float32)
        truth[tuple(facts.T)] = 1
        return Cells(np.indices(truth.shape).reshape(3, -1).T, truth.ravel())
    listed = [triples[~is_true], *(graph.negatives[split] for split in splits if split in graph.negatives)]
    every = np.concatenate([facts, *listed, corrupt(graph, facts.repeat(negatives, 0), facts, frequent=False, seed=0)])
    first = np.unique(graph.codes(every), return_index=True)[1]
    return Cells(every[first], (first < len(facts)).astype(np.float32))
