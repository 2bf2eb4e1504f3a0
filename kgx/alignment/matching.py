"""From scored candidate pairs to probabilities of being the same entity, by sparse Sinkhorn."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from kgx.kernels.jit import is_fused

CPU = torch.device("cpu")
_Product = Callable[[Tensor], Tensor]
_LIMIT = 300  # of a logit, so that its exponential is a float64


class Matches(NamedTuple):
    """Candidate pairs in order of source, each once. Only differences between logits mean anything."""

    sources: np.ndarray
    targets: np.ndarray
    logits: np.ndarray

    def where(self, chosen: np.ndarray) -> Matches:
        return Matches(*(column[chosen] for column in self))

    def among(self, sources: np.ndarray, targets: np.ndarray) -> Matches:
        """The pairs within two masks over the entities."""
        return self.where(sources[self.sources] & targets[self.targets])

    def places(self, values: np.ndarray, device: torch.device = CPU) -> np.ndarray:
        """Each pair's place among its source's, from 0 for the highest value."""
        sources, order = _on(device, self.sources), _on(device, values).argsort(descending=True, stable=True)
        order = order[sources[order].argsort(stable=True)]
        turns = torch.arange(len(order), device=device) - torch.searchsorted(sources, sources)
        return torch.empty_like(order).index_copy_(0, order, turns).cpu().numpy()

    def is_best(self, values: np.ndarray, mutually: bool = False, device: torch.device = CPU) -> np.ndarray:
        """Which pairs have their source's highest value and, if asked, their target's. A tie has no winner."""
        scores, best = _on(device, values), torch.ones(len(values), dtype=torch.bool, device=device)
        for ids in (self.sources, self.targets)[: 1 + mutually]:
            ends, most = _on(device, ids).long(), scores.new_full((ids.max(initial=0) + 1,), -torch.inf)
            is_highest = scores == most.scatter_reduce_(0, ends, scores, "amax").index_select(0, ends)
            best &= is_highest & (ends[is_highest].bincount(minlength=len(most)) == 1).index_select(0, ends)
        return best.cpu().numpy()


def _on(device: torch.device, array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device)


def highest(ends: np.ndarray, values: np.ndarray, count: int = 0, otherwise: float = -np.inf) -> np.ndarray:
    """The highest of the values at each entity."""
    most = np.full(max(count, ends.max(initial=0) + 1), otherwise, values.dtype)
    np.maximum.at(most, ends, values)
    return most


def sinkhorn(
    matches: Matches,
    rounds: int,
    level: float | None = None,
    certain: tuple[np.ndarray, np.ndarray] | None = None,
    device: torch.device = CPU,
) -> np.ndarray:
    """Each pair's probability, once rows and columns have been scaled in turn. With no rounds it is a softmax by row.

    With a `level`, an entity may stay unmatched, and a pair with that logit is about as likely as not. The sources and
    targets in the masks `certain` must still be matched.
    """
    if len(matches.logits) == 0:
        return np.zeros(0)
    device = device if device.type == "cuda" else CPU  # MPS has no float64
    sources, targets, logits = (_on(device, column) for column in matches)
    shape = int(sources[-1]) + 1, int(targets.max()) + 1
    centre = float(matches.logits.mean() if level is None else level)
    weights = (logits - centre).clamp_(-_LIMIT, _LIMIT).double().exp_()
    slack = [weights.new_full((size,), 1e-140 if level is None else 1.0) for size in shape]
    for side, mask in zip(slack, certain or (), strict=False):
        side[_on(device, mask[: len(side)])] = 1e-140
    (along_rows, along_columns), by_column = _products(weights, sources, targets, shape), torch.ones_like(slack[1])
    for _ in range(rounds):
        by_column = 1 / (along_columns(1 / (along_rows(by_column) + slack[0])) + slack[1])
    totals = (along_rows(by_column) + slack[0]).index_select(0, sources)
    return (weights * by_column.index_select(0, targets) / totals).cpu().numpy()


def _products(weights: Tensor, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> tuple[_Product, _Product]:
    """A sparse matrix times a vector, and its transpose times one. Sums have a fixed order, so ties stay ties."""
    starts = [
        torch.arange(size + 1, dtype=ids.dtype, device=ids.device)
        for size, ids in zip(shape, (rows, columns), strict=True)
    ]
    if is_fused(rows):
        matrix = csr_array((weights.numpy(), columns.numpy(), torch.searchsorted(rows, starts[0]).numpy()), shape)
        return lambda x: torch.from_numpy(matrix @ x.numpy()), lambda x: torch.from_numpy(matrix.T @ x.numpy())

    def product(values: Tensor, ids: Tensor, offsets: Tensor) -> _Product:
        return lambda x: torch.segment_reduce(values * x.index_select(0, ids), "sum", offsets=offsets, unsafe=True)

    ordered, order = columns.sort(stable=True)
    by_row = product(weights, columns, torch.searchsorted(rows, starts[0]))
    return by_row, product(weights[order], rows[order], torch.searchsorted(ordered, starts[1]))
