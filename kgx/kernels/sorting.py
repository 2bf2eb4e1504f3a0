"""Ordering pairs by entity, so that a loop streams each table row once and no two threads write to the same one."""

import numpy as np

from kgx.kernels.jit import Array, inlined, serial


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

    Query i is paired with `own[i]` and then with `shared`. A radix sort keeps the cost independent of the table's size.
    """
    ids, places = np.empty(weights.size + 1, np.int32), np.empty(weights.size + 1, np.int32)
    count = place = 0
    for i in range(len(own)):
        for candidates in (own[i], shared):
            for entity in candidates:
                ids[count], places[count] = entity, place
                count += weights[place] != 0
                place += 1
    ids, places = ids[:count], places[:count]

    bits = int(np.log2(entities)) + 1
    digit = bits if bits <= 16 else (bits + 1) // 2
    for shift in range(0, bits, digit):
        mask = (1 << digit) - 1
        starts = np.zeros(mask + 2, np.int32)
        for entity in ids:
            starts[(entity >> shift & mask) + 1] += 1
        for bucket in range(mask + 1):
            starts[bucket + 1] += starts[bucket]
        sorted_ids, sorted_places = np.empty_like(ids), np.empty_like(places)
        for n in range(count):
            bucket = ids[n] >> shift & mask
            sorted_ids[starts[bucket]], sorted_places[starts[bucket]] = ids[n], places[n]
            starts[bucket] += 1
        ids, places = sorted_ids, sorted_places
    return ids, places
