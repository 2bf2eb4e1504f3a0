"""What models with a matrix for each relation share."""

import torch
from torch import Tensor

from kgx.kernels.jit import is_fused
from kgx.models.base import Frame, Model, Rows

_LEAST_GROUP = 4  # queries to a relation


def is_grouped(ids: Tensor) -> bool:
    """Whether to take these relations one at a time. With many, or where shapes are static, each query gets a copy."""
    return is_fused(ids) and _LEAST_GROUP * len(ids.unique()) <= len(ids)


class MatrixModel(Model):
    """A relation's row begins with its dim × dim matrix."""

    def __init__(self, frame: Frame, dim: int, further_columns: int = 0) -> None:
        super().__init__(frame, dim, dim * dim + further_columns)
        self.dim = dim

    def mapped(self, rows: Rows, ids: Tensor, transposed: bool = False) -> tuple[Rows, Rows]:
        """Each row times its relation's matrix, and the further columns of that relation."""
        if not is_grouped(ids):
            matrices, further = self.relations(ids).tensor_split([self.dim**2], 1)
            matrices = matrices.view(-1, self.dim, self.dim)
            return (rows[:, None] @ (matrices.mT if transposed else matrices))[:, 0], further
        ordered, order = ids.sort(stable=True)
        distinct, group, counts = ordered.unique_consecutive(return_inverse=True, return_counts=True)
        matrices, further = self.relations(distinct).tensor_split([self.dim**2], 1)
        matrices = matrices.view(-1, self.dim, self.dim)
        groups = zip(
            rows.index_select(0, order).split(counts.tolist()), matrices.mT if transposed else matrices, strict=True
        )
        back = order.argsort()
        mapped = torch.cat([part @ matrix for part, matrix in groups])
        return mapped.index_select(0, back), further.index_select(0, group[back])
