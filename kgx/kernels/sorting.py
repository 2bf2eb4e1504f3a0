"""Looking values up in sorted arrays, and sorting pairs by entity."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from kgx.kernels.jit import Array, inlined, serial

_MOST_BITS = 11  # sorted on in one pass


def look_up(ordered: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """A valid place in `ordered` for each wanted value, and whether the value is there."""
    places = torch.searchsorted(ordered, wanted.contiguous()).clamp_(max=len(ordered) - 1)
    return places, ordered[places] == wanted


def unrolled(start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
    """For every place in these ranges: its range's number, and the place."""
    counts = stop - start
    rows = torch.repeat_interleave(counts)
    return rows, torch.arange(len(rows), device=rows.device) + (stop - counts.cumsum(0))[rows]


def grouped(ids: Tensor) -> Iterator[tuple[int, Tensor]]:
    """Each distinct id in order, with the rows that have it."""
    ordered, order = ids.sort(stable=True)
    distinct, sizes = ordered.unique_consecutive(return_counts=True)
    return zip(distinct.tolist(), order.split(sizes.tolist()), strict=True)


@inlined
def count_below(values: Array, start: int, stop: int, limit: int) -> int:
    """How many of the sorted `values[start:stop]` are less than `limit`."""
    low, high = start, stop
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < limit else (low, middle)
    return low - start


@serial
def by_entity(own: Array, shared: Array, weights: Array, entities: int) -> tuple[Array, Array]:
    """The pairs of non-zero weight as (entity, index into the flattened weights), in a stable order of entity.

    A loop then streams each table row once, and no two threads write to the same one.
    Query i is paired with `own[i]` and then with `shared`. A radix sort keeps the cost independent of the table's size.
    """
    pairs = np.empty(weights.size + 1, np.uint64)  # each with its entity in the upper half and its place in the lower
    count = place = np.uintp(0)
    for i in range(len(own)):
        for j in range(own.shape[1] + len(shared)):
            entity = own[i, j] if j < own.shape[1] else shared[j - own.shape[1]]
            pairs[count] = np.uint64(entity << 32) | place
            count += np.uintp(weights[place] != 0)
            place += np.uintp(1)
    pairs, spare = pairs[:count], np.empty(count, np.uint64)

    bits = int(np.log2(entities)) + 1
    digit = -(-bits // -(-bits // _MOST_BITS))
    for shift in range(32, 32 + bits, digit):
        mask, starts = np.uint64((1 << digit) - 1), np.zeros((1 << digit) + 1, np.uint32)
        counts = starts[1:]
        for pair in pairs:
            counts[pair >> np.uint64(shift) & mask] += 1
        for n in range(1 << digit):
            counts[n] += starts[n]
        for pair in pairs:
            bucket = pair >> np.uint64(shift) & mask
            spare[starts[bucket]] = pair
            starts[bucket] += 1
        pairs, spare = spare, pairs
    return (pairs >> np.uint64(32)).astype(np.int32), pairs.astype(np.int32)
