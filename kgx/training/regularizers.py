"""Penalties on a model's weights."""

from collections.abc import Callable

import torch
from torch import Tensor

from kgx.models.base import Encoded, Model
from kgx.training.batches import Batch

Regularizer = Callable[[Model, Batch, Encoded], Tensor]


def n2(model: Model, batch: Batch, encoded: Encoded) -> Tensor:
    """Half the squared norms of the rows in each fact."""
    factors = encoded.anchors, encoded.relations, model.entities(batch.queries.answers)
    return batch.weights @ torch.stack([rows.square().sum(1) for rows in factors]).sum(0) / 2


def n3(model: Model, batch: Batch, encoded: Encoded) -> Tensor:
    """The cubed moduli of the rows in each fact (Lacroix et al., 2018)."""
    factors = encoded.anchors, encoded.relations, model.entities(batch.queries.answers)
    return sum(batch.weights @ _cubes(model.squared_moduli(rows)).sum(1) for rows in factors)  # type: ignore[return-value]


def l3(model: Model, batch: Batch, encoded: Encoded) -> Tensor:
    """The cubes of all weights, as in RotatE's published code. A step then touches every row."""
    return model.entities.weight.abs().pow(3).sum() + model.relations.weight.abs().pow(3).sum()


def _cubes(squares: Tensor) -> Tensor:
    # With the root held fixed, the slope is finite at zero and far cheaper than that of a general power.
    cubes = squares * squares.detach().sqrt()
    return 1.5 * cubes - 0.5 * cubes.detach()


REGULARIZERS: dict[str, Regularizer] = {"n2": n2, "n3": n3, "l3": l3}
