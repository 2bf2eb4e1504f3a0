# mypy: disable-error-code="no-untyped-def, assignment"
"""The Triton kernels of `gpu`. Each takes its formulas as arguments, and no sum needs an atomic.

A row holds its parts one after another, each WIDTH numbers long. A query has N candidates, and a pair's place is its
index in the flattened [queries, N] grid. `along` and `by` hold a projection's two sums for each place.
"""

import triton
import triton.language as tl


@triton.jit
def _load(pointers, mask, stride, PARTS: tl.constexpr):
    parts = ()
    for part in tl.static_range(PARTS):
        parts = parts + (tl.load(pointers + part * stride, mask, 1.0),)
    return parts


@triton.jit
def _given(period, along, by, places, mask, PROJECTED: tl.constexpr):
    if PROJECTED:
        given = period, tl.load(along + places, mask, 0.0), tl.load(by + places, mask, 0.0)
    else:
        given = period
    return given


@triton.jit
def _zeros(PARTS: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    parts = ()
    for _ in tl.static_range(PARTS):
        parts = parts + (tl.zeros((ROWS, COLUMNS), tl.float32),)
    return parts


@triton.jit
def _add(sums, terms, weights, mask, PARTS: tl.constexpr):
    parts = ()
    for part in tl.static_range(PARTS):
        parts = parts + (sums[part] + tl.where(mask, weights * terms[part], 0.0),)
    return parts


@triton.jit
def sum_tiles(
    queries, keys, period, out, query_count, key_count,
    TERM: tl.constexpr, SIGN: tl.constexpr, PROJECTED: tl.constexpr,
    QUERY_PARTS: tl.constexpr, KEY_PARTS: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr, UNROLL: tl.constexpr,
):  # fmt: skip
    """Every query against every key, like a matrix product. Both come transposed, in whole tiles.

    With a projection, `out` comes holding the pairs' first sums.
    """
    # Triton spreads the last two axes over the threads, so each holds 8 × 4 sums, and every load serves several.
    rows = (
        tl.program_id(1) * TILE + tl.arange(0, 8)[:, None, None, None] * (TILE // 8) + tl.arange(0, TILE // 8)[:, None]
    )
    columns = tl.program_id(0) * TILE + tl.arange(0, 4)[None, :, None, None] * (TILE // 4) + tl.arange(0, TILE // 4)
    places = rows.to(tl.int64) * key_count + columns
    given = _given(period, out, out, places, True, PROJECTED)
    sums = tl.zeros(places.shape, tl.float32)
    for _ in tl.range(WIDTH, loop_unroll_factor=UNROLL):
        query = _load(queries + rows, True, tl.cast(query_count, tl.int64) * WIDTH, QUERY_PARTS)
        key = _load(keys + columns, True, tl.cast(key_count, tl.int64) * WIDTH, KEY_PARTS)
        sums += TERM(query, key, given)
        queries += query_count
        keys += key_count
    tl.store(out + places, SIGN * sums)


@triton.jit(do_not_specialize=["query_count"])
def sum_pairs(
    queries, keys, ids, period, along, out, query_count,
    TERM: tl.constexpr, SIGN: tl.constexpr, PROJECTED: tl.constexpr,
    QUERY_PARTS: tl.constexpr, KEY_PARTS: tl.constexpr, WIDTH: tl.constexpr, N: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr, STRIP: tl.constexpr,
):  # fmt: skip
    """Some of a query's pairs, over one strip of coordinates. That strip of the table stays in the cache."""
    blocks = (N + ROWS - 1) // ROWS
    i, strip = (tl.program_id(0) // blocks).to(tl.int64), tl.program_id(1)
    candidates = tl.program_id(0) % blocks * ROWS + tl.arange(0, ROWS)
    places, is_pair = (i * N + candidates)[:, None], (candidates < N)[:, None]
    rows = keys + tl.load(ids + places, is_pair, 0) * (KEY_PARTS * WIDTH)
    given = _given(period, along, along, places, is_pair, PROJECTED)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in tl.static_range(0, STRIP, COLUMNS):
        columns = strip * STRIP + start + tl.arange(0, COLUMNS)[None, :]
        query = _load(queries + i * (QUERY_PARTS * WIDTH) + columns, columns < WIDTH, WIDTH, QUERY_PARTS)
        key = _load(rows + columns, is_pair & (columns < WIDTH), WIDTH, KEY_PARTS)
        sums += tl.where(columns < WIDTH, TERM(query, key, given), 0.0)
    tl.store(out + (strip * query_count + i) * N + candidates, SIGN * tl.sum(sums, 1), candidates < N)


@triton.jit
def query_gradient(
    queries, keys, ids, weights, period, along, by, out,
    SLOPE: tl.constexpr, SIGN: tl.constexpr, PROJECTED: tl.constexpr,
    QUERY_PARTS: tl.constexpr, KEY_PARTS: tl.constexpr, WIDTH: tl.constexpr, N: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """One strip of one query's gradient. A pair of weight zero reads no key."""
    i = tl.program_id(0).to(tl.int64)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    cells = i * (QUERY_PARTS * WIDTH) + columns
    query = _load(queries + cells[None, :], columns[None, :] < WIDTH, WIDTH, QUERY_PARTS)
    sums = _zeros(QUERY_PARTS, ROWS, COLUMNS)
    for start in range(0, N, ROWS):
        candidates = start + tl.arange(0, ROWS)[:, None]
        places, is_pair = i * N + candidates, candidates < N
        weight, rows = tl.load(weights + places, is_pair, 0.0), tl.load(ids + places, is_pair, 0)
        mask = (weight != 0) & (columns[None, :] < WIDTH)
        key = _load(keys + rows * (KEY_PARTS * WIDTH) + columns[None, :], mask, WIDTH, KEY_PARTS)
        given = _given(period, along, by, places, is_pair, PROJECTED)
        sums = _add(sums, SLOPE(query, key, given)[0], weight, mask, QUERY_PARTS)
    for part in tl.static_range(QUERY_PARTS):
        tl.store(out + cells + part * WIDTH, SIGN * tl.sum(sums[part], 0), columns < WIDTH)


@triton.jit
def _row_gradient(
    pairs, lookups, order, span, row, columns,
    SLOPE: tl.constexpr, SIGN: tl.constexpr, PROJECTED: tl.constexpr,
    QUERY_PARTS: tl.constexpr, KEY_PARTS: tl.constexpr, WIDTH: tl.constexpr, N: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """A strip of each part of a row's gradient, from its pairs `order[first:middle]` and its lookups up to `last`."""
    queries, keys, weights, period, along, by = pairs
    first, middle, last = span
    columns = columns[None, :]
    sums = _zeros(KEY_PARTS, ROWS, COLUMNS)
    if N:
        key = _load(keys + row * (KEY_PARTS * WIDTH) + columns, columns < WIDTH, WIDTH, KEY_PARTS)
        while first < middle:
            turns = first + tl.arange(0, ROWS)[:, None]
            places, mask = tl.load(order + turns, turns < middle, 0).to(tl.int32), (turns < middle) & (columns < WIDTH)
            query = _load(
                queries + (places // N).to(tl.int64) * (QUERY_PARTS * WIDTH) + columns, mask, WIDTH, QUERY_PARTS
            )
            slopes = SLOPE(query, key, _given(period, along, by, places, turns < middle, PROJECTED))[1]
            sums = _add(sums, slopes, SIGN * tl.load(weights + places), mask, KEY_PARTS)
            first += ROWS
    while middle < last:
        turns = middle + tl.arange(0, ROWS)[:, None]
        places, mask = tl.load(order + turns, turns < last, 0), (turns < last) & (columns < WIDTH)
        looked_up = _load(lookups + places * (KEY_PARTS * WIDTH) + columns, mask, WIDTH, KEY_PARTS)
        sums = _add(sums, looked_up, 1.0, mask, KEY_PARTS)
        middle += ROWS
    parts = ()
    for part in tl.static_range(KEY_PARTS):
        parts = parts + (tl.sum(sums[part], 0),)
    return parts


@triton.jit(do_not_specialize=["pair_count"])
def descend(
    queries, keys, weights, period, along, by, lookups, pair_count, order, rows, spans,
    table, mean, square, mass, held, lr, radius, low, high,
    SLOPE: tl.constexpr, SIGN: tl.constexpr, PROJECTED: tl.constexpr,
    QUERY_PARTS: tl.constexpr, KEY_PARTS: tl.constexpr, WIDTH: tl.constexpr, N: tl.constexpr,
    WEIGH: tl.constexpr, ADVANCE: tl.constexpr, SHRINKAGE: tl.constexpr,
    HAS_MEAN: tl.constexpr, HAS_SQUARE: tl.constexpr, PER_ROW: tl.constexpr, BALL: tl.constexpr,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Sum one row's gradient and update the row at once. A rule that needs the whole gradient first has it `held`."""
    slot = tl.program_id(0).to(tl.int64)
    span = tl.load(spans + 3 * slot), tl.load(spans + 3 * slot + 1), tl.load(spans + 3 * slot + 2)
    if span[0] < span[2]:
        row = tl.load(rows + slot).to(tl.int64)
        pairs = queries, keys, weights, period, along, by
        lookups -= tl.cast(pair_count, tl.int64) * (KEY_PARTS * WIDTH)  # their places follow those of the pairs
        held += slot * (KEY_PARTS * WIDTH)
        masses = WEIGH((tl.load(mass + 2 * row), tl.load(mass + 2 * row + 1)))
        rate, energy, size = tl.load(lr), 0.0, 0.0
        if PER_ROW:
            for start in range(0, WIDTH, COLUMNS):
                columns = start + tl.arange(0, COLUMNS)
                sums = _row_gradient(
                    pairs, lookups, order, span, row, columns,
                    SLOPE, SIGN, PROJECTED, QUERY_PARTS, KEY_PARTS, WIDTH, N, ROWS, COLUMNS,
                )  # fmt: skip
                for part in tl.static_range(KEY_PARTS):
                    tl.store(held + part * WIDTH + columns, sums[part], columns < WIDTH)
                    energy += tl.sum(sums[part] * sums[part]) / (KEY_PARTS * WIDTH)
            size = tl.load(square + row)
        tl.debug_barrier()  # every thread has read what others are about to write

        length = 0.0
        for start in range(0, WIDTH, COLUMNS):
            columns = start + tl.arange(0, COLUMNS)
            mask = columns < WIDTH
            if PER_ROW:
                sums = _load(held + columns, mask, WIDTH, KEY_PARTS)
            else:
                sums = _row_gradient(
                    pairs, lookups, order, span, row, columns,
                    SLOPE, SIGN, PROJECTED, QUERY_PARTS, KEY_PARTS, WIDTH, N, ROWS, COLUMNS,
                )  # fmt: skip
            for part in tl.static_range(KEY_PARTS):
                cells, summed = (row * KEY_PARTS + part) * WIDTH + columns, sums[part]
                before = tl.load(mean + cells, mask) if HAS_MEAN else 0.0
                sizes = tl.load(square + cells, mask) if HAS_SQUARE else size
                energies = energy if PER_ROW else summed * summed
                moved = ADVANCE((tl.load(table + cells, mask), before, sizes), summed, energies, masses, rate)
                tl.store(table + cells, moved[0], mask)
                if HAS_MEAN:
                    tl.store(mean + cells, moved[1], mask)
                if HAS_SQUARE:
                    tl.store(square + cells, moved[2], mask)
                if PER_ROW:
                    tl.store(square + row, moved[2])
                if BALL:
                    length += tl.sum(tl.where(mask & (part * WIDTH + columns < BALL), moved[0] * moved[0], 0.0))
        tl.store(mass + 2 * row, masses[0])
        tl.store(mass + 2 * row + 1, masses[1])

        if BALL:
            tl.debug_barrier()
            for start in range(0, KEY_PARTS * WIDTH, COLUMNS):
                columns = start + tl.arange(0, COLUMNS)
                pointers, mask = table + row * (KEY_PARTS * WIDTH) + columns, columns < KEY_PARTS * WIDTH
                values = tl.load(pointers, mask)
                clamped = tl.clamp(values, low, high, tl.PropagateNan.ALL)
                tl.store(pointers, tl.where(columns < BALL, values * SHRINKAGE(length, radius), clamped), mask)
