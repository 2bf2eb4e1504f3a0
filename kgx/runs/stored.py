"""A finished run, opened from its folder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from kgx.config.compose import choose, override, refuse_choices
from kgx.config.overrides import Settings, flatten
from kgx.config.schema import Config, validate
from kgx.data.graph import Fact, Graph
from kgx.errors import UserError, suggest
from kgx.files import user_path
from kgx.models.base import Model
from kgx.runs.folder import WEIGHTS, RunFolder
from kgx.runs.tensors import load_weights
from kgx.tasks.devices import memory_errors, pick_device, using_threads
from kgx.tasks.link_prediction import Evaluation, LinkPrediction

if TYPE_CHECKING:
    import pandas as pd


class Run:
    """It needs nothing outside its folder, and opening it runs no code that the folder names."""

    def __init__(self, path: str | Path) -> None:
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
        return f"Run({str(self.path)!r}, valid mrr {self.valid['mrr']:.4f}, test mrr {self.test['mrr']:.4f})"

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
    def graph(self) -> Graph:
        return self._folder.read_graph(self.config.dataset.sha256)

    @cached_property
    def model(self) -> Model:
        """The trained model, on the CPU. The rows of its tables follow `graph.entities` and `graph.relations`."""
        return self._task(self.config, torch.device("cpu")).model

    @torch.no_grad()
    def score(self, facts: Sequence[Fact]) -> np.ndarray:
        """The scores of (head, relation, tail) names. Higher is more plausible."""
        if any(isinstance(fact, str) or len(fact) != 3 for fact in facts):
            raise UserError("score takes a list of facts, as in [(head, relation, tail)].")
        entities, relations = self._ids
        ids = [
            (_id(h, entities, "entity"), _id(r, relations, "relation"), _id(t, entities, "entity")) for h, r, t in facts
        ]
        return self.model.score_triples(torch.tensor(ids)).numpy() if ids else np.empty(0, np.float32)

    def evaluate(self, settings: Settings | None = None) -> Evaluation:
        """Rank `evaluator.split` anew. Nothing in the folder changes."""
        settings = flatten(settings or {})
        refuse_choices(settings)
        if "evaluator" in settings:
            settings["evaluator.name"] = choose("evaluator", settings.pop("evaluator"))
        for key in settings:
            if key.partition(".")[0] not in ("evaluator", "device", "threads"):
                raise UserError(
                    f"{key} cannot change after training. Evaluation takes evaluator.*, device and threads."
                )
        here = {"device": "auto", "threads": None, "evaluator.split": "test", "train.metric": "mrr"}
        config = validate(Config, override(self.config.model_dump(), here | settings))
        with using_threads(config.threads), memory_errors():
            return self._task(config, pick_device(config.device)).evaluate(config.evaluator.split)

    @cached_property
    def _ids(self) -> list[dict[str, int]]:
        return [{name: n for n, name in enumerate(names)} for names in (self.graph.entities, self.graph.relations)]

    def _task(self, config: Config, device: torch.device) -> LinkPrediction:
        task = LinkPrediction(config, self.graph, device)
        load_weights(task.model, self._folder / WEIGHTS)
        task.model.eval()
        return task


def _id(name: str, ids: dict[str, int], kind: str) -> int:
    if name not in ids:
        raise UserError(f"The run has no {kind} {name!r}. {suggest(str(name), ids, otherwise='')}".strip())
    return ids[name]
