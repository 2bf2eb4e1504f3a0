"""The CPU's hot loops, compiled once around each comparison. None builds a pairs × coordinates array.

Every result is summed by one thread in a fixed order, so it repeats exactly with any number of threads. A row is
walked a register at a time; the `for` and the `if` after it cover the full registers and the remainder.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kgx.kernels.comparisons import Comparison
from kgx.kernels.jit import Array, Thread, inlined, parallel, share
from kgx.kernels.lanes import LANES, accumulate, clip, keep, load, prefetch, spread, store, total
from kgx.kernels.rules import Bounds, Rule, blend, normalise, remember, shrinkage
from kgx.kernels.sorting import count_below
from kgx.kernels.sums import compile_sums, formulas

_BLOCK_FLOATS = 1 << 16  # keys compared with every query before the next are read: a quarter of a megabyte, for L2
_AHEAD = 4  # how many pairs ahead rows are fetched


class Loops(NamedTuple):
    score_block: Callable[..., None]
    score_pairs: Callable[..., None]
    query_gradient: Callable[..., None]
    descend: Callable[..., None]


@inlined
def _update_row(table: Array, row: int, gradient: Array, moments: Any, rule: Rule, lr: float, following: int) -> None:
    """Apply the rule to one row, and leave `gradient` zeroed for the next."""
    mean, square, mass = moments
    columns = table.shape[1]
    full = columns - columns % LANES
    mean_mass = mass[row, 0] = blend(mass[row, 0], 1.0, rule.momentum)
    square_mass = mass[row, 1] = blend(mass[row, 1], 1.0, rule.memory)

    if rule.per_row:
        energy = spread(0)
        for j in range(0, columns, LANES):
            (g,) = load(gradient, 0, j, columns - j, 1)
            energy = energy + g * g
        square[row, 0] = remember(square[row, 0], total(energy) / columns, rule.memory)
        lr *= total(keep(normalise(spread(1), spread(square[row, 0]), square_mass, rule.epsilon), 1))
    lr /= mean_mass

    def update(j: int, count: int) -> None:
        (g,) = load(gradient, 0, j, count, 1)
        store(gradient, 0, j, count, spread(0))
        prefetch(table, following, j, 1)
        step = g
        if rule.momentum:
            prefetch(mean, following, j, 1)
            step = blend(load(mean, row, j, count, 1)[0], g, rule.momentum)
            store(mean, row, j, count, step)
        if rule.memory and not rule.per_row:
            prefetch(square, following, j, 1)
            size = remember(load(square, row, j, count, 1)[0], g * g, rule.memory)
            store(square, row, j, count, size)
            step = normalise(step, size, square_mass, rule.epsilon)
        accumulate(table, row, j, count, -lr, (step,))

    for j in range(0, full, LANES):
        update(j, LANES)
    if full < columns:
        update(full, columns - full)


@inlined
def _bound_row(table: Array, row: int, bounds: Bounds) -> None:
    square, width = spread(0), table.shape[1]
    for j in range(0, bounds.columns, LANES):
        (values,) = load(table, row, j, bounds.columns - j, 1)
        square = square + values * values
    factor = shrinkage(total(square), bounds.radius)
    if factor < 1:
        for j in range(0, bounds.columns, LANES):
            store(table, row, j, bounds.columns - j, factor * load(table, row, j, bounds.columns - j, 1)[0])
    for j in range(bounds.columns, width, LANES):
        store(table, row, j, width - j, clip(load(table, row, j, width - j, 1)[0], bounds.low, bounds.high))


@functools.cache
def compile_loops(comparison: Comparison) -> Loops:
    """The comparison's period is an argument of the loops, so it should be left at its default here."""
    of_pair, of_tile, context = compile_sums(comparison)
    slope, (query_parts, key_parts), sign = comparison.slope, comparison.parts, comparison.sign
    inlined(slope)

    @inlined
    def score_tile(queries: Array, i: Any, keys: Array, e: Any, period: float, out: Array, offset: int) -> None:
        scores = of_tile(queries, i, keys, e, period)

        def write(row: int, two: Any) -> None:
            out[row, np.uintp(offset + e[0])] = sign * two[0]
            out[row, np.uintp(offset + e[1])] = sign * two[1]

        write(i[0], scores[0])
        write(i[1], scores[1])
        write(i[2], scores[2])
        write(i[3], scores[3])

    @inlined
    def add_slope(side: int, out: Array, row: int, weight: float, pair: Any, period: float, following: int) -> None:
        """Add a pair's weighted slope by its query (side 0) or its key (side 1) to a row of `out`."""
        queries, i, keys, entity = pair
        width, given = keys.shape[1] // key_parts, context(pair, period)
        full = width - width % LANES

        def add(j: int, count: int) -> None:
            slopes = slope(load(queries, i, j, count, query_parts), load(keys, entity, j, count, key_parts), given)
            if side:
                prefetch(queries, following, j, query_parts)
                accumulate(out, row, j, count, sign * weight, slopes[1])
            else:
                prefetch(keys, following, j, key_parts)
                accumulate(out, row, j, count, sign * weight, slopes[0])

        for j in range(0, full, LANES):
            add(j, LANES)
        if full < width:
            add(full, width - full)

    def score_block(thread: Thread, queries: Array, keys: Array, period: float, out: Array, offset: int) -> None:
        """out[i, offset + e] = the score of query i and key e, for all of both."""
        block = max(4, _BLOCK_FLOATS // keys.shape[1] // 4 * 4)
        first, last = share(len(keys), thread)
        for start in range(first, last, block):
            stop = min(start + block, last)
            for i in range(0, len(queries), 4):
                for e in range(start, stop, 2):
                    score_tile(queries, _four(i, len(queries)), keys, _four(e, stop)[:2], period, out, offset)

    def score_pairs(
        thread: Thread, queries: Array, keys: Array, period: float, ids: Array, places: Array, out: Array
    ) -> None:
        """Fill the flattened [queries, n] scores `out` for the pairs that `by_entity` sorted."""
        per_query = len(out) // len(queries)
        first, last = share(len(ids), thread)
        for n in range(first, last):
            pair = queries, places[n] // per_query, keys, ids[n]
            out[places[n]] = sign * of_pair(pair, period, ids[min(n + _AHEAD, last - 1)])

    def query_gradient(
        thread: Thread, queries: Array, keys: Array, period: float, ids: Array, places: Array, weights: Array,
        out: Array,
    ) -> None:  # fmt: skip
        """Add the pairs' slopes by their queries to `out`. Each thread takes the pairs of its share of the queries."""
        per_query = len(weights) // len(queries)
        first, last = share(len(queries), thread)
        mine, count = np.empty(len(ids) + 1, np.int32), 0
        for n in range(len(ids)):
            mine[count] = n
            count += (first * per_query <= places[n]) & (places[n] < last * per_query)
        for m in range(count):
            n, following = mine[m], ids[mine[min(m + _AHEAD, count - 1)]]
            i = places[n] // per_query
            add_slope(0, out, i, weights[places[n]], (queries, i, keys, ids[n]), period, following)

    def descend(
        thread: Thread, queries: Array, keys: Array, period: float, ids: Array, places: Array, weights: Array,
        row_ids: Array, row_places: Array, rows: Array,
        table: Array, mean: Array, square: Array, mass: Array, lr: float,
        momentum: float, memory: float, epsilon: float, per_row: bool,
        columns: int, radius: float, low: float, high: float,
    ) -> None:  # fmt: skip
        """Sum each touched row's gradient, from its pairs and its looked-up `rows`, and update the row at once."""
        per_query = len(weights) // max(1, len(queries))
        rule = Rule(momentum, memory, epsilon, per_row)
        first, last = share(len(table), thread)
        gradient = np.empty((1, table.shape[1]), np.float32)
        for j in range(table.shape[1]):
            gradient[0, j] = 0
        n, m = count_below(ids, 0, len(ids), first), count_below(row_ids, 0, len(row_ids), first)
        row = min(_at(ids, n, last), _at(row_ids, m, last))
        while row < last:
            while _at(ids, n, last) == row:
                i, following = places[n] // per_query, places[min(n + 1, len(ids) - 1)] // per_query
                add_slope(1, gradient, 0, weights[places[n]], (queries, i, keys, row), period, following)
                n += 1
            while _at(row_ids, m, last) == row:
                _add_row(gradient, rows, row_places[m])
                m += 1
            following = min(_at(ids, n, last), _at(row_ids, m, last))
            _update_row(table, row, gradient, (mean, square, mass), rule, lr, following)
            if columns:
                _bound_row(table, row, Bounds(columns, radius, low, high))
            row = following

    loops = score_block, score_pairs, query_gradient, descend
    return Loops(*(parallel(loop, built_from=formulas(comparison)) for loop in loops))


@inlined
def _four(start: int, stop: int) -> tuple[int, int, int, int]:
    """Four consecutive indices. At the edge the last one repeats, so that edge pairs take the same instructions."""
    return start, min(start + 1, stop - 1), min(start + 2, stop - 1), min(start + 3, stop - 1)


@inlined
def _at(ids: Array, n: int, otherwise: int) -> int:
    return ids[n] if n < len(ids) else otherwise


@inlined
def _add_row(gradient: Array, rows: Array, row: int) -> None:
    for j in range(rows.shape[1]):
        gradient[0, j] += rows[row, j]
