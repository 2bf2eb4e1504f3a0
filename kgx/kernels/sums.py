"""A comparison's terms summed over coordinates, for one pair and for a tile of eight: the inner loops of `loops`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from kgx.kernels.comparisons import Comparison
from kgx.kernels.jit import Array, inlined
from kgx.kernels.lanes import LANES, keep, load, prefetch, spread, total


class Sums(NamedTuple):
    """A pair is (queries, a row of them, keys, a row of those)."""

    of_pair: Callable[..., Any]  # (pair, period, the key to fetch meanwhile)
    of_tile: Callable[..., Any]  # (queries, four rows, keys, two rows, period) to four times two sums
    context: Callable[..., Any]  # (pair, period) to what the comparison's slope takes for its period


def formulas(comparison: Comparison) -> tuple[object, ...]:
    """All that compiled code depends on, for its cache."""
    functions = comparison.term, comparison.slope, *(comparison.projection or ())
    enclosed = (cell.cell_contents for function in functions for cell in function.__closure__ or ())
    return *functions, *enclosed, comparison.parts, comparison.sign


def compile_sums(comparison: Comparison) -> Sums:
    of_pair, of_tile = _summing(comparison.term, comparison.parts)
    if comparison.projection is None:
        return Sums(
            of_pair,
            inlined(lambda queries, i, keys, e, period: of_tile(queries, i, keys, e, _eight(period))),
            inlined(lambda pair, period: period),
        )
    along = inlined(comparison.projection.along)
    along_pair, along_tile = _summing(lambda query, key, _: along(query, key), comparison.parts)
    slope_pair, _ = _summing(comparison.projection.slope, comparison.parts)

    @inlined
    def given(period: float, length: float) -> Any:
        return period, spread(length), spread(0)

    @inlined
    def projected_pair(pair: Any, period: float, following: int) -> Any:
        return of_pair(pair, given(period, along_pair(pair, period, following)), following)

    @inlined
    def two(period: float, lengths: Any) -> Any:
        return given(period, lengths[0]), given(period, lengths[1])

    @inlined
    def projected_tile(queries: Array, i: Any, keys: Array, e: Any, period: float) -> Any:
        a, b, c, d = along_tile(queries, i, keys, e, _eight(period))
        return of_tile(queries, i, keys, e, (two(period, a), two(period, b), two(period, c), two(period, d)))

    @inlined
    def context(pair: Any, period: float) -> Any:
        forward = given(period, along_pair(pair, period, pair[3]))
        return period, forward[1], spread(slope_pair(pair, forward, pair[3]))

    return Sums(projected_pair, projected_tile, context)


@inlined
def _eight(value: Any) -> Any:
    two = value, value
    return two, two, two, two


def _summing(term: Callable[..., Any], parts: tuple[int, int]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    term, (query_parts, key_parts) = inlined(term), parts

    def of_pair(pair: Any, given: Any, following: int) -> Any:
        queries, i, keys, entity = pair
        width, sums = keys.shape[1] // key_parts, spread(0)
        full = width - width % LANES
        for j in range(0, full, LANES):
            prefetch(keys, following, j, key_parts)
            sums = sums + term(load(queries, i, j, LANES, query_parts), load(keys, entity, j, LANES, key_parts), given)
        if full < width:
            count = width - full
            rest = term(load(queries, i, full, count, query_parts), load(keys, entity, full, count, key_parts), given)
            sums = sums + keep(rest, count)
        return total(sums)

    def add_two(sums: Any, query: Any, keys: Any, given: Any, count: int) -> Any:
        return (
            sums[0] + keep(term(query, keys[0], given[0]), count),
            sums[1] + keep(term(query, keys[1], given[1]), count),
        )

    def add_tile(sums: Any, queries: Array, i: Any, keys: Array, e: Any, given: Any, j: int, count: int) -> Any:
        two = load(keys, e[0], j, count, key_parts), load(keys, e[1], j, count, key_parts)
        return (
            add_two(sums[0], load(queries, i[0], j, count, query_parts), two, given[0], count),
            add_two(sums[1], load(queries, i[1], j, count, query_parts), two, given[1], count),
            add_two(sums[2], load(queries, i[2], j, count, query_parts), two, given[2], count),
            add_two(sums[3], load(queries, i[3], j, count, query_parts), two, given[3], count),
        )

    def of_tile(queries: Array, i: Any, keys: Array, e: Any, given: Any) -> Any:
        """Four queries against two keys. The eight sums and their operands fit the sixteen registers of AVX2."""
        width, sums = keys.shape[1] // key_parts, _eight(spread(0))
        full = width - width % LANES
        for j in range(0, full, LANES):
            sums = add_tile(sums, queries, i, keys, e, given, j, LANES)
        if full < width:
            sums = add_tile(sums, queries, i, keys, e, given, full, width - full)
        return _totals(sums[0]), _totals(sums[1]), _totals(sums[2]), _totals(sums[3])

    for function in of_pair, add_two, add_tile, of_tile:
        inlined(function)
    return of_pair, of_tile


@inlined
def _totals(two: Any) -> Any:
    return total(two[0]), total(two[1])
