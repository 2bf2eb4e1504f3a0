"""Counts over [n, 3] triples."""

import numpy as np

CARDINALITIES = ("1-1", "1-N", "N-1", "N-N")


def pair_counts(triples: np.ndarray) -> np.ndarray:
    """[n, 2]: how many facts share each fact's (head, relation), and how many its (relation, tail)."""
    counts = []
    for end in 0, 2:
        codes = triples[:, end] * (triples[:, 1].max() + 1) + triples[:, 1]
        _, pair, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        counts.append(sizes[pair])
    return np.stack(counts, 1)


def fan_out(triples: np.ndarray, relations: int) -> np.ndarray:
    """[2, relations]: each relation's mean tails per head, and its mean heads per tail. 1 where it has no facts."""
    facts = np.bincount(triples[:, 1], minlength=relations)
    # Each fact is the share 1/count of its pair, so the shares add up to the number of distinct pairs.
    pairs = np.stack([np.bincount(triples[:, 1], 1 / counts, relations) for counts in pair_counts(triples).T]).round()
    return np.where(facts > 0, facts / np.maximum(pairs, 1), 1.0)


def cardinalities(triples: np.ndarray, relations: int) -> np.ndarray:
    """Each relation's index in `CARDINALITIES`. An end is N from a mean of 1.5 (Bordes et al., 2013)."""
    many_tails, many_heads = fan_out(triples, relations) >= 1.5
    return 2 * many_heads + many_tails


def symmetry(triples: np.ndarray, relations: int) -> np.ndarray:
    """The share of each relation's facts between two entities whose reverse is a fact too."""
    triples = triples[triples[:, 0] != triples[:, 2]]
    shape = (size := triples.max(initial=0) + 1, relations, size)
    is_returned = np.isin(*(np.ravel_multi_index(tuple(rows.T), shape) for rows in (triples[:, ::-1], triples)))
    return np.bincount(triples[:, 1], is_returned, relations) / np.bincount(triples[:, 1], minlength=relations).clip(1)
