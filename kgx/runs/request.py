"""A run that is ready to start: every setting checked, and every `auto` given its value."""

from pathlib import Path
from typing import NamedTuple

from kgx.config.overrides import Settings
from kgx.config.schema import Config, ModelConfig
from kgx.data.graph import Graph
from kgx.errors import UserError, require
from kgx.files import user_path
from kgx.runs.folder import RunFolder
from kgx.runs.identity import run_name
from kgx.tasks.assembly import check_parts, model_settings
from kgx.tasks.automatic import settle

OUTPUTS = Path("outputs")


class Request(NamedTuple):
    config: Config
    overrides: Settings  # as the user gave them

    @property
    def folder(self) -> RunFolder:
        return RunFolder(user_path(self.config.out or ""))


def prepare(config: Config, overrides: Settings, graph: Graph, parent: Path = OUTPUTS) -> Request:
    """Resolve a config for its graph. Without `out`, the run's folder is in `parent`, named for its identity."""
    if config.dataset.sha256 not in (None, graph.digest):
        raise UserError(f"The data's hash is {graph.digest}, which is not dataset.sha256.")
    if config.train.tensorboard:
        require("torch.utils.tensorboard", "tensorboard")
    config = settle(config, graph)
    model = ModelConfig(**config.model.model_dump() | model_settings(config))
    config = config.model_copy(update={"model": model})
    check_parts(config)
    return Request(config.model_copy(update={"out": config.out or str(parent / run_name(config))}), overrides)
