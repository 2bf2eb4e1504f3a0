"""What every clustering model is: a chain of states, some of which are kept as samples to predict from."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgx.data.dataset import Arrays
from kgx.data.observations import Cells


class Domain(NamedTuple):
    """What a model is told besides its own settings."""

    entities: int
    relations: int
    families: dict[str, np.ndarray]  # what is partitioned: `entities`, or else `heads` and `tails`; and `relations`
    is_dense: bool  # whether all cells but the held-out ones are observed
    within_unit: bool  # whether all values lie in [0, 1]
    device: torch.device


class Relational(nn.Module):
    """A subclass takes a `Domain` and then its settings, whose annotations are the schema of `model.*`.

    A state is a dictionary of arrays. A partition in it is `labels.FAMILY`. Samples are such arrays, stacked.
    """

    is_sampled = True  # or else chains try different settings, and only the last state of the best one counts

    def __init__(self, domain: Domain) -> None:
        super().__init__()
        self.domain = domain

    def chains(self, asked: int) -> int:
        return asked

    def observe(self, cells: Cells) -> None:
        """Take these as the data of the sweeps that follow."""
        raise NotImplementedError

    def start(self, chain: int, rng: np.random.Generator) -> Arrays:
        raise NotImplementedError

    def sweep(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        raise NotImplementedError

    def sample(self, state: Arrays) -> Arrays:
        """What is kept of a state."""
        return state

    def predict(self, sample: Arrays, triples: Tensor) -> Tensor:
        raise NotImplementedError

    def predict_all(self, sample: Arrays, anchors: Tensor, relations: Tensor, asks_tail: bool) -> Tensor:
        """[queries, entities]."""
        raise NotImplementedError

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.domain.device)
