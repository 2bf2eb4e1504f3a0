"""The nearest targets of each source by dot product, without the matrix of all their similarities."""

import math
from typing import Any, Literal

import torch
from torch import Tensor

from kgx.errors import require
from kgx.kernels.chunks import shrinking

Search = Literal["auto", "exact", "faiss"]

_BLOCK = 1 << 25  # similarities at a time
_MOST_EXACT = 5e13  # multiplications, which two cores do in about ten minutes
_PROBED_SHARE = 0.1  # of an index's cells


def nearest(sources: Tensor, targets: Tensor, top: int, search: Search = "auto") -> tuple[Tensor, Tensor]:
    """The similarities and the targets, each [sources, top]. An index that finds fewer gives −1 for the rest."""
    top = min(top, len(targets))
    if search == "faiss" or (search == "auto" and sources.is_cpu and sources.numel() * len(targets) > _MOST_EXACT):
        return _by_index(sources.cpu(), targets.cpu(), top)
    most = _BLOCK // max(1, len(targets))
    found = shrinking(lambda chunk: [(block @ targets.T).topk(top) for block in sources.split(chunk)], most)
    return torch.cat([part.values for part in found]), torch.cat([part.indices for part in found])


def _by_index(sources: Tensor, targets: Tensor, top: int) -> tuple[Tensor, Tensor]:
    faiss: Any = require("faiss", "faiss")
    cells = max(1, min(round(math.sqrt(len(targets))), len(targets) // 40))
    index = faiss.index_factory(targets.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 64
    index.train(targets.numpy())
    index.add(targets.numpy())
    index.nprobe = max(8, round(_PROBED_SHARE * cells))
    similarities, found = index.search(sources.numpy(), top)
    return torch.from_numpy(similarities), torch.from_numpy(found)
