"""How alike two entities' neighbourhoods are, given how likely each pair of entities is to be the same."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgx.alignment.matrices import above, by_rarity, counted, present, scale_rows, unit_rows, with_values
from kgx.alignment.propagation import directed_edges
from kgx.data.pair import Side
from kgx.kernels.sparse import paired_products

_DOUBT = 10.0  # added to a squared length, so that one common neighbour is no proof
_NEGLIGIBLE = 0.005


class Channel(NamedTuple):
    """A similarity: the product of a source's row and a target's."""

    sources: csr_array
    targets: csr_array

    def of(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return paired_products(self.sources, self.targets, sources, targets)


class Neighbourhoods:
    """One graph. A slot is a relation and a tail that some heads have, and a rare one says more than a common one."""

    def __init__(self, side: Side) -> None:
        self.edges, entities, self.relations = directed_edges(side), len(side.entities), 2 * len(side.relations)
        head, relation, tail = self.edges.T
        codes, slot = np.unique(tail * self.relations + relation, return_inverse=True)
        self.slot_tails, self.slot_relations = np.divmod(codes, self.relations)
        self.slots = by_rarity(counted(head, slot, (entities, len(codes))))
        self.slots_of_tails = counted(self.slot_tails, np.arange(len(codes)), (entities, len(codes)))
        self.neighbours = by_rarity(present(counted(head, tail, (entities, entities))))
        self.kinds = unit_rows(by_rarity(counted(head, relation, (entities, self.relations))))


def compare(first: Neighbourhoods, second: Neighbourhoods, same: csr_array) -> tuple[Channel, Channel, Channel]:
    """Cosines: of neighbours under matching relations, of neighbours under any, and of the relations alone."""
    relations = _relation_matches(first, second, same)
    slots = (first.slots_of_tails.T @ same @ second.slots_of_tails).tocoo()
    if slots.nnz:
        slots.data *= relations[first.slot_relations[slots.row], second.slot_relations[slots.col]]
    masses = same.sum(1), same.sum(0)
    slot_masses = masses[0][first.slot_tails], masses[1][second.slot_tails]
    return (
        _cosine(first.slots, above(slots.tocsr(), _NEGLIGIBLE), second.slots, slot_masses),
        _cosine(first.neighbours, same, second.neighbours, masses),
        Channel(unit_rows(first.kinds @ above(relations, 0.05)), second.kinds),
    )


def compare_kinds(first: csr_array, second: csr_array, same: csr_array) -> Channel:
    """The cosine of two entities' attributes, under a mapping of those that matched entities tend to have."""
    together = present(first).T @ same @ present(second)
    sizes = present(first).T @ same.sum(1), present(second).T @ same.sum(0)
    return Channel(unit_rows(first @ above(_overlap(together.tocsr(), *sizes), 0.3)), second)


def _cosine(left: csr_array, middle: csr_array, right: csr_array, masses: tuple[np.ndarray, np.ndarray]) -> Channel:
    """A neighbour that is matched to nothing counts neither for a pair nor against it."""
    lengths = [
        np.sqrt(with_values(m, m.data**2) @ mass + _DOUBT) for m, mass in zip((left, right), masses, strict=True)
    ]
    return Channel(scale_rows(left, 1 / lengths[0]) @ middle, scale_rows(right, 1 / lengths[1]))


def _overlap(together: csr_array, rows: np.ndarray, columns: np.ndarray) -> csr_array:
    return scale_rows(with_values(together, together.data / np.sqrt(columns[together.indices] + 1)), (rows + 1) ** -0.5)


def _relation_matches(first: Neighbourhoods, second: Neighbourhoods, same: csr_array) -> csr_array:
    """[relations, relations]: how far two relations join the same pairs of matched entities."""
    counterpart, sure, taken = same.argmax(1), same.max(1).toarray(), same.max(0).toarray()
    (head, relation, tail), (other_head, other_relation, other_tail) = first.edges.T, second.edges.T
    ends = np.concatenate([counterpart[head], other_head]), np.concatenate([counterpart[tail], other_tail])
    codes, pair = np.unique(ends[0] * same.shape[1] + ends[1], return_inverse=True)
    weights = sure[head] * sure[tail]
    ours = counted(relation, pair[: len(head)], (first.relations, len(codes)), weights)
    theirs = counted(pair[len(head) :], other_relation, (len(codes), second.relations))
    sizes = ours.sum(1), np.bincount(other_relation, taken[other_head] * taken[other_tail], second.relations)
    return _overlap(ours @ theirs, *sizes).sqrt().sorted_indices()
