"""What every task offers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgx.config.schema import Config
from kgx.data.graph import Graph
from kgx.evaluation.metrics import Breakdown, Metrics, break_down, overall
from kgx.evaluation.ranking import Ranks
from kgx.tasks.questions import Question
from kgx.training.loop import Fitter
from kgx.training.pool import Pool

Row = dict[str, Any]


class Evaluation(NamedTuple):
    split: str
    metrics: Metrics
    breakdown: Breakdown
    ranks: Ranks | None = None  # of link prediction
    baselines: Mapping[str, Metrics] = {}  # what predictors that learn nothing would score

    @classmethod
    def of_ranks(cls, split: str, ranks: Ranks, hits: Sequence[int], graph: Graph) -> Evaluation:
        return cls(split, overall(ranks, hits), break_down(ranks, hits, graph.splits[split], graph), ranks)


class Vectors(NamedTuple):
    names: list[str]
    matrix: np.ndarray  # a row a name


class Task:
    """A model of some data, under a settled config. Its weights are yet to be fitted or loaded."""

    model: nn.Module
    pool: Pool | None = None  # what a semi-supervised run's teachers labelled

    def __init__(self, config: Config, data: Any, device: torch.device) -> None:
        self.config, self.device = config, device
        self.settings: Any = config  # the same, for the keys of one task. No value is "auto" any more.

    @classmethod
    def settle(cls, config: Config, data: Any) -> Config:
        """The config with a value for every `auto`. It raises what building the task would, without the memory."""
        raise NotImplementedError

    @classmethod
    def steps(cls, config: Config, data: Any) -> int:
        """How many steps fitting takes, unless it stops early."""
        raise NotImplementedError

    @classmethod
    def memory(cls, config: Config, data: Any) -> dict[str, int]:
        """The least bytes that fitting takes, by the settings that would lower each."""
        return {}

    @classmethod
    def seconds(cls, config: Config, data: Any, device: torch.device) -> float | None:
        """About how long fitting takes here, without any teachers, if a short trial can tell."""
        return None

    @classmethod
    def on_all_data(cls, config: Config, data: Any, device: torch.device, done: float = 1.0) -> Task:
        """The task with nothing held out, to be fitted for the share `done` of its length and without validation."""
        raise NotImplementedError

    @classmethod
    def check_change(cls, trained: Config, asked: Config) -> None:
        """Raise if a finished run cannot be evaluated as asked."""

    @classmethod
    def rehearse(cls, config: Config, device: torch.device) -> None:
        """Compile or load the kernels, so that no timing includes that."""

    def inherit(self, validated: Task) -> None:
        """Before fitting on all data, take over what only a task with held-out facts could find."""
        self.pool = validated.pool

    def trainer(self) -> Fitter:
        raise NotImplementedError

    def finish(self) -> None:
        """Do what is left once the trainer has ended."""

    def weights(self) -> Mapping[str, Tensor]:
        return self.model.state_dict()

    def load(self, weights: Mapping[str, Tensor]) -> None:
        self.model.load_state_dict(weights)
        self.model.eval()

    def evaluate(self, split: str) -> Evaluation:
        raise NotImplementedError

    def protocol(self) -> dict[str, Any]:
        """What must be equal for two results to be comparable. Tables print its `remarks`."""
        raise NotImplementedError

    def details(self) -> dict[str, Any]:
        """Further entries of `metrics.json`."""
        return {"parameters": sum(weight.numel() for weight in self.model.parameters())}

    def predict(self, question: Question) -> list[Row]:
        raise NotImplementedError

    def export(self) -> Mapping[str, Vectors | list[Row]]:
        """Sets of vectors and tables, by the names of their files."""
        raise NotImplementedError
