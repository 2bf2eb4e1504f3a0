"""A finished run, opened from its folder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from kgx import tasks
from kgx.config.compose import by_group, override, refuse_choices
from kgx.config.overrides import Settings
from kgx.config.schema import Config, validate_config
from kgx.config.tree import choose, option
from kgx.data.graph import Fact
from kgx.data.retesting import with_test
from kgx.data.tables import Source
from kgx.errors import UserError
from kgx.files import user_path
from kgx.runs.folder import WEIGHTS, RunFolder, reading
from kgx.tasks.base import Evaluation, Task
from kgx.tasks.devices import pick_device, working_on
from kgx.tasks.questions import Question

if TYPE_CHECKING:
    import pandas as pd


class Run:
    """It needs nothing outside its folder, and runs no code that the folder names unless told to `trust` it."""

    def __init__(self, path: str | Path, trust: bool = False) -> None:
        self._trust = trust
        self.path = user_path(path)
        self._folder = RunFolder(self.path)
        if not self._folder.finished:
            if self._folder.started:
                raise UserError(f"The run in {self.path} has not finished. Repeat its command to continue it.")
            problem = "is not a run folder" if self.path.exists() else "does not exist"
            raise UserError(f"{self.path} {problem}. Give a folder that `kgx train` wrote, or one trial of a sweep.")
        self.metrics: dict[str, Any] = self._folder.read_metrics()
        self.config: Config = self._folder.read_config()

    def __repr__(self) -> str:
        name = self.config.evaluator.default_metric
        return f"Run({str(self.path)!r}, valid {name} {self.valid[name]:.4f}, test {name} {self.test[name]:.4f})"

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def valid(self) -> dict[str, float]:
        return self.metrics["valid"]

    @property
    def test(self) -> dict[str, float]:
        return self.metrics["test"]

    @cached_property
    def history(self) -> "pd.DataFrame":
        """One row an epoch."""
        import pandas as pd

        return pd.DataFrame(self._folder.read_history()).astype({"epoch": int, "step": int})

    @cached_property
    def graph(self) -> Any:
        """The data: a `Graph`, or a `GraphPair` for alignment."""
        return self._folder.read_data(self.config.dataset.sha256)

    @property
    def model(self) -> nn.Module:
        """The trained model, on the CPU. The rows of its tables follow `graph.entities` and `graph.relations`."""
        return self.task.model

    @cached_property
    def task(self) -> Task:
        return self.task_on(torch.device("cpu"))

    @property
    def is_refitted(self) -> bool:
        return getattr(self.config.train, "refit", False)

    @property
    def trained_data(self) -> Any:
        """The data, with all that the weights have learned from as its train split."""
        return self.graph.all_in_train() if self.is_refitted else self.graph

    def task_on(self, device: torch.device, config: Config | None = None) -> Task:
        if (target := getattr(self.config.model, "target", None)) and not self._trust:
            raise UserError(
                f"{self.path} needs the class {target}, whose import runs its code. If you trust it, add --trust; "
                "in Python, kgx.load(path, trust=True)."
            )
        kind = tasks.find(self.config.task)
        task = (kind.on_all_data if self.is_refitted else kind)(config or self.config, self.graph, device)
        with reading(self._folder / WEIGHTS) as path:
            task.load(load_file(path))
        return task

    def score(self, facts: Sequence[Fact]) -> np.ndarray:
        """The scores of (head, relation, tail) names. Higher is more plausible."""
        if any(isinstance(fact, str) or len(fact) != 3 or None in fact for fact in facts):
            raise UserError("score takes a list of facts, as in [(head, relation, tail)].")
        return np.array([row["score"] for row in self.task.predict(Question(facts))], np.float32)

    def evaluate(
        self, settings: Settings | None = None, test: "Source | None" = None, encoding: str | None = None
    ) -> Evaluation:
        """Evaluate `evaluator.split` anew, or the facts of another `test`. Nothing in the folder changes."""
        config = self.config_for(settings or {})
        if self.is_refitted and test is None:
            raise UserError(
                f"{self.path} was refitted on all its data. Its figures are in metrics.json; --test takes new facts."
            )
        if self.is_refitted and config.evaluator.name == "classification":
            raise UserError(f"{self.path} was refitted on all its data, so no held-out facts can set its thresholds.")
        if test is not None and config.evaluator.name not in ("ranking", "relations", "classification", "confidence"):
            raise UserError(
                f"evaluator={config.evaluator.name} judges only what was held out from training, and no --test."
            )
        with working_on(device := pick_device(config.device), config.threads):
            task: Any = self.task_on(device, config)
            if test is not None:
                dataset = config.dataset.model_copy(update={"encoding": encoding or config.dataset.encoding})
                task.graph = with_test(task.graph, test, dataset, needs_values=config.task == "confidence")
            return task.evaluate(config.evaluator.split if test is None else "test")

    def config_for(self, settings: Settings) -> Config:
        """The run's config under settings of its evaluation."""
        settings = by_group(settings)
        refuse_choices(settings)
        for key in settings:
            if key.partition(".")[0] not in ("evaluator", "device", "threads"):
                raise UserError(
                    f"{key} cannot change after training. Evaluation takes evaluator.*, device and threads."
                )
        tree = self.config.model_dump()
        name = choose("evaluator", settings.pop("evaluator", self.config.evaluator.name))
        if name != self.config.evaluator.name:
            tree["evaluator"] = option("evaluator", name)
        here = {"device": "auto", "threads": None, "evaluator.split": "test", "train.metric": "auto"}
        config = validate_config(override(tree, here | settings))
        tasks.find(config.task).check_change(self.config, config)
        return config
