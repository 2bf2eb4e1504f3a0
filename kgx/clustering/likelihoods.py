"""What cells t ≈ aᵀ·R·b say of one set of factors, given the other two: for each, Σ x·xᵀ and Σ t·x over its cells."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from kgx.clustering.conditionals import Grams, Kronecker
from kgx.kernels.sorting import grouped

LEFT, RIGHT, MATRICES = range(3)


class Factors(NamedTuple):
    left: Tensor  # [entities, dim]
    right: Tensor
    matrices: Tensor  # [relations, dim²]

    def replacing(self, which: int, rows: Tensor) -> Factors:
        return self._replace(**{self._fields[which]: rows})


class Likelihood(Protocol):
    def fit(self, factors: Factors) -> Tensor:
        """The predictions of the observed cells. If the others need values, they take their predictions."""

    def blur(self, noise: Callable[[int], Tensor]) -> None:
        """Add noise to those values, which makes them a draw from the model."""

    def aim(self, values: Tensor) -> None:
        """Take these values for the observed cells."""

    def evidence(self, factors: Factors, which: int) -> Grams | Kronecker: ...


def predict(factors: Factors, triples: Tensor) -> Tensor:
    """aᵀ·R·b for each triple, a relation at a time."""
    out, dim = factors.left.new_empty(len(triples)), factors.left.shape[1]
    for relation, rows in grouped(triples[:, 1]):
        heads, tails = factors.left[triples[rows, 0]], factors.right[triples[rows, 2]]
        out[rows] = torch.linalg.vecdot(heads @ factors.matrices[relation].view(dim, dim), tails)
    return out


class Dense:
    """Nearly every cell is observed. With the others imputed, all entities have one Gram matrix, and all relations."""

    def __init__(self, triples: Tensor, entities: int, relations: int) -> None:
        self.tensor = torch.zeros(relations, entities, entities, dtype=torch.float64, device=triples.device)
        self.observed = (triples[:, 1] * entities + triples[:, 0]) * entities + triples[:, 2]
        self.missing = (
            torch.ones_like(self.tensor, dtype=torch.bool).view(-1).index_fill(0, self.observed, False).nonzero()[:, 0]
        )

    def fit(self, factors: Factors) -> Tensor:
        dim = factors.left.shape[1]
        predicted = (factors.left @ factors.matrices.view(-1, dim, dim) @ factors.right.T).view(-1)
        self.tensor.view(-1).index_copy_(0, self.missing, predicted.index_select(0, self.missing))
        return predicted.index_select(0, self.observed)

    def blur(self, noise: Callable[[int], Tensor]) -> None:
        self.tensor.view(-1).index_add_(0, self.missing, noise(len(self.missing)))

    def aim(self, values: Tensor) -> None:
        self.tensor.view(-1).index_copy_(0, self.observed, values)

    def evidence(self, factors: Factors, which: int) -> Grams | Kronecker:
        (left, right, matrices), dim = factors, factors.left.shape[1]
        if which == MATRICES:
            return Kronecker(left.T @ left, right.T @ right, left.T @ (self.tensor @ right))
        matrices = matrices.view(-1, dim, dim)
        images, tensor = (right @ matrices.mT, self.tensor) if which == LEFT else (left @ matrices, self.tensor.mT)
        return Grams((images.flatten(0, 1).T @ images.flatten(0, 1))[None], (tensor @ images).sum(0))


class _Bags(NamedTuple):
    """One relation's cells, grouped by the entity at one end."""

    rows: Tensor  # the cells, in order of that entity
    owners: Tensor  # those entities, each once
    starts: Tensor
    others: Tensor  # the entities at the other end, each once
    places: Tensor  # each cell's, among those

    @classmethod
    def of(cls, triples: Tensor, rows: Tensor, end: int) -> _Bags:
        ids, order = triples[rows, end].sort(stable=True)
        owners, sizes = ids.unique_consecutive(return_counts=True)
        return cls(
            rows[order], owners, sizes.cumsum(0) - sizes, *triples[rows[order], 2 - end].unique(return_inverse=True)
        )

    def sums(self, vectors: Tensor, weights: Tensor | None = None) -> Tensor:
        return functional.embedding_bag(self.places, vectors, self.starts, mode="sum", per_sample_weights=weights)


class Sparse:
    """Any set of cells, at a cost that follows their number. Symmetric matrices are kept as their upper triangles."""

    def __init__(self, triples: Tensor, dim: int) -> None:
        self.triples = triples
        groups = list(grouped(triples[:, 1]))
        self.bags = [{relation: _Bags.of(triples, rows, end) for relation, rows in groups} for end in (0, 2)]
        row, column = torch.triu_indices(dim, dim, device=triples.device)
        self.unpacked = row.new_empty(dim, dim)
        self.unpacked[row, column] = self.unpacked[column, row] = torch.arange(len(row), device=triples.device)
        self.size = len(row)

    def fit(self, factors: Factors) -> Tensor:
        return predict(factors, self.triples)

    def blur(self, noise: Callable[[int], Tensor]) -> None:
        """Unobserved cells take no part."""

    def aim(self, values: Tensor) -> None:
        self.values = values

    def evidence(self, factors: Factors, which: int) -> Grams:
        (left, right, matrices), dim = factors, factors.left.shape[1]
        if which == MATRICES:
            gram, moment = left.new_zeros(len(matrices), self.size, self.size), torch.zeros_like(matrices)
            of_heads, of_tails = self._outer(left), self._outer(right)
            for relation, bags in self.bags[LEFT].items():
                gram[relation] = of_heads[bags.owners].T @ bags.sums(of_tails[bags.others])
                moment[relation] = (
                    left[bags.owners].T @ bags.sums(right[bags.others], self.values[bags.rows])
                ).flatten()
            full = gram[:, self.unpacked[:, None, :, None], self.unpacked[None, :, None, :]]
            return Grams(full.view(len(matrices), dim**2, dim**2), moment)
        gram, moment = left.new_zeros(len(left), self.size), torch.zeros_like(left)
        for relation, bags in self.bags[which].items():
            matrix = matrices[relation].view(dim, dim)
            images = right[bags.others] @ matrix.T if which == LEFT else left[bags.others] @ matrix
            gram.index_add_(0, bags.owners, bags.sums(self._outer(images)))
            moment.index_add_(0, bags.owners, bags.sums(images, self.values[bags.rows]))
        return Grams(gram[:, self.unpacked], moment)

    def _outer(self, vectors: Tensor) -> Tensor:
        out, start = vectors.new_empty(len(vectors), self.size), 0
        for n in range(vectors.shape[1]):
            torch.mul(vectors[:, n, None], vectors[:, n:], out=out[:, start : (start := start + vectors.shape[1] - n)])
        return out
