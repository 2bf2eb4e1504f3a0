"""What every alignment model is: rounds, each of which takes a state to the next."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from kgx.alignment.literals import Literals
from kgx.alignment.matching import Matches
from kgx.data.dataset import Arrays
from kgx.data.pair import Side


class Schedule(NamedTuple):
    iterations: int  # of self-training
    epochs: int
    batch_size: int
    negatives: int
    margin: float
    lr: float


class Setting(NamedTuple):
    """What a model is told besides its own settings. It holds no link."""

    sides: tuple[Side, Side]
    names: bool
    attributes: bool
    schedule: Schedule
    seed: int
    device: torch.device


class Problem(NamedTuple):
    """All that a model may know of the links."""

    seeds: np.ndarray  # [n, 2]
    sources: np.ndarray  # the mask of those to be matched
    targets: np.ndarray  # the mask of the candidates
    is_open: bool  # whether some of them have no counterpart


class Aligner(nn.Module):
    """A subclass takes a `Setting` and then its settings, whose annotations are the schema of `model.*`.

    A state is a dictionary of arrays, which is all that a checkpoint holds. After the last round it has the fields of
    `Matches`.
    """

    sinkhorn_rounds: int

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setting = setting
        self.literals = Literals(setting.sides, setting.names, setting.attributes)

    @property
    def inputs(self) -> list[str]:
        return ["structure", *self.literals.used]

    def rounds(self, refitting: bool) -> int:
        """How many rounds a fit takes. A refit follows one on fewer seeds, and starts from its state."""
        raise NotImplementedError

    def advance(self, state: Arrays, problem: Problem, number: int, refitting: bool) -> Arrays:
        raise NotImplementedError


def matches_in(state: Arrays) -> Matches | None:
    return Matches(*(state[field] for field in Matches._fields)) if "logits" in state else None
