"""Collapsed Gibbs sampling for the infinite relational model.

A block is a cluster of relations, one of heads and one of tails. It counts its cells and their ones, and has a Beta
prior on their share. Entities of different `roles` never share a cluster.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from kgx.clustering.partitions import choose
from kgx.kernels.jit import Array, serial

ROOM = 48  # clusters of entities, and of relations


@register_jitable
def _gain(block: Array, cells: float, ones: float, prior: Any) -> float:
    """What these cells add to the log evidence of a block."""
    if cells == 0:
        return 0.0
    true, false = prior[0] + block[1], prior[1] + block[0] - block[1]
    gain = (
        math.lgamma(false + cells - ones)
        - math.lgamma(false)
        + math.lgamma(true + false)
        - math.lgamma(true + false + cells)
    )
    return gain + math.lgamma(true + ones) - math.lgamma(true) if ones else gain


@register_jitable
def _weights(sizes: Array, concentration: float) -> Array:
    """The restaurant's log weights. The first empty table, if there is one, is the new one."""
    weights = np.log(sizes)
    if sizes.min() == 0:
        weights[np.argmin(sizes)] = math.log(concentration)
    return weights


@serial
def count_blocks(triples: Array, values: Array, labels: Array, kinds: Array) -> Array:
    blocks = np.zeros((ROOM, ROOM, ROOM, 2))
    for n in range(len(triples)):
        block = blocks[kinds[triples[n, 1]], labels[triples[n, 0]], labels[triples[n, 2]]]
        block[0] += 1
        block[1] += values[n]
    return blocks


@serial
def seat_entities(
    cells: Any, values: Array, roles: Array, labels: Array, kinds: Array, blocks: Array, prior: Any, seed: int
) -> None:
    """`cells` are each entity's in turn: where they start, their relation, the other entity, and the entity's end.

    That end is 0 for the head, 1 for the tail, and 2 for both.
    """
    np.random.seed(seed)
    starts, relations, others, ends = cells
    sizes, role_of, own = np.zeros(ROOM), np.zeros(ROOM, np.int64), np.zeros((ROOM, 3, ROOM, 2))
    for entity in range(len(labels)):
        sizes[labels[entity]] += 1
        role_of[labels[entity]] = roles[entity]
    for entity in range(len(labels)):
        touched: Any = [(0, 0, 0)][:0]
        for n in range(starts[entity], starts[entity + 1]):
            place: Any = (
                np.int64(kinds[relations[n]]),
                np.int64(ends[n]),
                np.int64(0 if ends[n] == 2 else labels[others[n]]),
            )
            if own[place][0] == 0:
                touched.append(place)
            own[place][0] += 1
            own[place][1] += values[n]
        _move(blocks, own, touched, labels[entity], -1, prior)
        sizes[labels[entity]] -= 1
        logits = _weights(sizes, prior[2])
        for k in range(ROOM):
            if sizes[k] and role_of[k] != roles[entity]:
                logits[k] = -math.inf
            elif logits[k] > -math.inf:
                logits[k] += _move(blocks, own, touched, k, 1, prior)
                _move(blocks, own, touched, k, -1, prior)
        labels[entity] = choose(logits, ROOM)
        sizes[labels[entity]] += 1
        role_of[labels[entity]] = roles[entity]
        _move(blocks, own, touched, labels[entity], 1, prior)
        for place in touched:
            own[place][:] = 0


@register_jitable
def _move(blocks: Array, own: Array, touched: Any, k: int, sign: int, prior: Any) -> float:
    """Add an entity's cells to cluster k's blocks, and return what they gain; or take them out."""
    gain = 0.0
    for kind, end, other in touched:
        block, counts = blocks[kind, other if end == 1 else k, other if end == 0 else k], own[kind, end, other]
        gain += _gain(block, counts[0], counts[1], prior) if sign > 0 else 0.0
        block[0] += sign * counts[0]
        block[1] += sign * counts[1]
    return gain


@serial
def seat_relations(
    triples: Array, values: Array, starts: Array, labels: Array, kinds: Array, blocks: Array, prior: Any, seed: int
) -> None:
    """The triples are in order of relation."""
    np.random.seed(seed)
    sizes, top = np.bincount(kinds, minlength=ROOM).astype(np.float64), labels.max() + 1
    for relation in range(len(kinds)):
        own = np.zeros((ROOM, ROOM, 2))
        for n in range(starts[relation], starts[relation + 1]):
            own[labels[triples[n, 0]], labels[triples[n, 2]], 0] += 1
            own[labels[triples[n, 0]], labels[triples[n, 2]], 1] += values[n]
        blocks[kinds[relation]] -= own
        sizes[kinds[relation]] -= 1
        logits = _weights(sizes, prior[2])
        for k in np.flatnonzero(logits > -math.inf):
            for a in range(top):
                for b in range(top):
                    logits[k] += _gain(blocks[k, a, b], own[a, b, 0], own[a, b, 1], prior)
        kinds[relation] = choose(logits, ROOM)
        blocks[kinds[relation]] += own
        sizes[kinds[relation]] += 1
