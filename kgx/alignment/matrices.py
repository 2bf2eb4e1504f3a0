"""Sparse matrices with a row an entity."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array


def counted(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], values: Any = 1) -> csr_array:
    """The matrix that sums these entries."""
    return csr_array((np.full(len(rows), values, np.float32), (rows, columns)), shape=shape)


def present(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones_like(matrix.data))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    return csr_array((np.asarray(values, np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_rows(matrix: csr_array, factors: np.ndarray) -> csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def above(matrix: csr_array, least: float) -> csr_array:
    kept = with_values(matrix, matrix.data * (matrix.data > least)).copy()
    kept.eliminate_zeros()
    return kept


def unit_rows(matrix: csr_array) -> csr_array:
    return scale_rows(matrix, (with_values(matrix, matrix.data**2).sum(1) + 1e-12) ** -0.5)


def by_rarity(counts: csr_array) -> csr_array:
    """TF-IDF: a count weighs 1 + its log, times the log of how rare its column is among the rows."""
    rarity = np.log((counts.shape[0] + 1) / np.maximum(np.bincount(counts.indices, minlength=counts.shape[1]), 1))
    return with_values(counts, (1 + np.log(counts.data)) * rarity[counts.indices])
