"""Dot products between the rows of two sparse matrices, of which only a few for each row are ever held."""

import numpy as np
from scipy.sparse import csr_array

from kgx.kernels.jit import Array, Thread, inlined, parallel, share

_BUDGET = 10_000  # entries of the right matrix that a row of the left may visit in a search


def _parts(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32), np.asarray(matrix.data, np.float32)


def best_products(left: csr_array, right: csr_array, top: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows: for each of `left`, the `top` of `right` with the largest products. No entry may be negative.

    A row's columns count from the rarest, and only while a budget lasts. The commonest say least, and without them
    the cost grows with the number of rows and not with its square.
    """
    by_column = right.T.tocsr()
    by_column.eliminate_zeros()
    found = np.full((left.shape[0], top), -1, np.int32)
    _search(*_parts(left), *_parts(by_column), right.shape[0], found)
    return np.nonzero(found >= 0)[0], found[found >= 0]


def paired_products(left: csr_array, right: csr_array, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
    """The product of each pair of rows. It is fastest when pairs with the same left row follow each other."""
    out = np.zeros(len(lefts), np.float32)
    _pair(*_parts(left), *_parts(right), left.shape[1], np.asarray(lefts, np.int32), np.asarray(rights, np.int32), out)
    return out


@inlined
def _replace_least(values: Array, ids: Array, value: float, number: int) -> None:
    """Put an entry in the place of the root of a heap."""
    place = 0
    while 2 * place + 1 < len(values):
        left = 2 * place + 1
        child = left + 1 if left + 1 < len(values) and values[left + 1] < values[left] else left
        if values[child] >= value:
            break
        values[place], ids[place] = values[child], ids[child]
        place = child
    values[place], ids[place] = value, number


@parallel
def _search(
    thread: Thread, starts: Array, columns: Array, values: Array,
    column_starts: Array, rows: Array, entries: Array, count: int, found: Array,
) -> None:  # fmt: skip
    sums, touched = np.zeros(count, np.float32), np.empty(count + 1, np.int32)
    best = np.empty(found.shape[1], np.float32)
    first, last = share(len(found), thread)
    for i in range(first, last):
        sizes = np.empty(starts[i + 1] - starts[i], np.int64)
        for k in range(len(sizes)):
            column = columns[starts[i] + k]
            sizes[k] = (column_starts[column + 1] - column_starts[column]) << 32 | k
        sizes.sort()
        seen = spent = 0
        for size in sizes:
            spent += size >> 32
            if spent > _BUDGET and seen:
                break
            k = starts[i] + (size & 0xFFFFFFFF)
            for m in range(column_starts[columns[k]], column_starts[columns[k] + 1]):
                touched[seen] = rows[m]
                seen += sums[rows[m]] == 0
                sums[rows[m]] += abs(values[k] * entries[m]) + np.float32(1e-30)  # so that a row is touched once
        for k in range(len(best)):
            best[k] = 1e-20
        for row in touched[:seen]:
            if sums[row] > best[0]:
                _replace_least(best, found[i], sums[row], row)
            sums[row] = 0


@parallel
def _pair(
    thread: Thread, starts: Array, columns: Array, values: Array,
    other_starts: Array, other_columns: Array, other_values: Array, width: int, lefts: Array, rights: Array, out: Array,
) -> None:  # fmt: skip
    dense, spread = np.zeros(width, np.float32), -1
    first, last = share(len(out), thread)
    for n in range(first, last):
        if lefts[n] != spread:
            for k in range(starts[max(spread, 0)], starts[spread + 1]):
                dense[columns[k]] = 0
            spread = lefts[n]
            for k in range(starts[spread], starts[spread + 1]):
                dense[columns[k]] = values[k]
        product = np.float32(0)
        for k in range(other_starts[rights[n]], other_starts[rights[n] + 1]):
            product += dense[other_columns[k]] * other_values[k]
        out[n] = product
