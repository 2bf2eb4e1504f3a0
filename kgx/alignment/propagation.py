"""Spreading vectors over both graphs at once, as LightEA does (Mao et al., 2022)."""

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Generator, Tensor
from torch.nn import functional

from kgx.alignment.matrices import counted, present
from kgx.data.pair import Side
from kgx.kernels.chunks import block_size

_BLOCK = 1 << 18  # numbers in the messages that are held at a time


def directed_edges(side: Side) -> np.ndarray:
    """[n, 3] in order of head: each triple, and its reverse under an inverse relation. Loops are left out."""
    triples = side.triples[side.triples[:, 0] != side.triples[:, 2]]
    edges = np.concatenate([triples, triples[:, ::-1] + [0, len(side.relations), 0]])
    return edges[np.argsort(edges[:, 0], kind="stable")]


def unit(rows: Tensor) -> Tensor:
    return functional.normalize(rows, out=rows)


class Views:
    """The two graphs as one, with the second's entities after the first's, seen along each axis of its tensor."""

    def __init__(self, sides: tuple[Side, Side], device: torch.device) -> None:
        first, second = sides
        shift = [len(first.entities), 2 * len(first.relations), len(first.entities)]
        self.edges = np.concatenate([directed_edges(first), directed_edges(second) + shift])
        self.entities, self.relations = shift[0] + len(second.entities), shift[1] + 2 * len(second.relations)
        self.device = device
        head, relation, tail = self.edges.T
        neighbours = counted(head, tail, (self.entities, self.entities))
        # An entity's own vector weighs twice all its neighbours' together.
        self._side = (neighbours + diags_array(np.maximum(2 * neighbours.sum(1), 1))).tocsr()
        self._front = present(counted(relation, head, (self.relations, self.entities)))
        self._top = present(counted(tail, relation, (self.entities, self.relations)))

    def propagate(self, start: Tensor, rounds: int, with_relations: bool = True) -> tuple[Tensor, Tensor]:
        """The entities' vectors and the relations', each with those of all the rounds side by side."""
        entities, relations = [start], [start.new_zeros(self.relations, start.shape[1])]
        for n in range(rounds):
            spread = self._times(self._side, entities[-1])
            if n and with_relations:
                spread += self._times(self._top, relations[-1])
            relations.append(unit(self._times(self._front, entities[-1])))
            entities.append(unit(spread))
        return unit(torch.cat(entities, 1)), unit(torch.cat(relations[1:], 1))

    def relation_wise(self, entities: Tensor, relations: Tensor, rows: np.ndarray, noise: Generator) -> Tensor:
        """For these entities, vectors whose products estimate Σ ⟨r, r′⟩·⟨t, t′⟩ over pairs of their edges.

        Each edge adds its tail's vector times a random projection of its relation's, coordinate by coordinate.
        """
        width, place = entities.shape[1], np.full(self.entities, -1)
        place[rows] = np.arange(len(rows))
        edges = np.column_stack([place[self.edges[:, 0]], self.edges[:, 1:]])
        projected = relations @ torch.randn(relations.shape[1], width, generator=noise).to(self.device)
        out = entities.new_zeros(len(rows), width)
        chunk = max(1, block_size(_BLOCK, self.device) // width)
        for block in torch.from_numpy(edges[edges[:, 0] >= 0]).to(self.device).split(chunk):
            head, relation, tail = block.T
            out.index_add_(0, head, projected.index_select(0, relation).mul_(entities.index_select(0, tail)))
        return unit(out)

    def _times(self, matrix: csr_array, rows: Tensor) -> Tensor:
        ids, starts = (torch.from_numpy(part).to(self.device, torch.int64) for part in (matrix.indices, matrix.indptr))
        weights = torch.from_numpy(matrix.data).to(rows)
        return functional.embedding_bag(ids, rows, starts[:-1], mode="sum", per_sample_weights=weights)
