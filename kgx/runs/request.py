"""A run that is ready to start: every setting checked, and every `auto` given its value."""

from pathlib import Path
from typing import Any, NamedTuple

from kgx import tasks
from kgx.config.overrides import Settings, flatten
from kgx.config.schema import Config
from kgx.data.dataset import Dataset
from kgx.errors import UserError, require
from kgx.files import user_path
from kgx.runs.folder import RunFolder
from kgx.runs.identity import run_name
from kgx.runs.warm import earlier_run, without_leaks

OUTPUTS = Path("outputs")


class Request(NamedTuple):
    config: Config
    overrides: Settings  # as the user gave them

    @property
    def folder(self) -> RunFolder:
        return RunFolder(user_path(self.config.out or ""))


def started_from(config: Config, overrides: Settings, data: Any) -> tuple[Config, Any]:
    """The config and the data for a warm start, if any. What gives the weights their meaning is kept unless given."""
    if not (earlier := earlier_run(config)):
        return config, data
    theirs = earlier.config.model_dump()
    given = flatten(overrides).keys() - {"model.dim"} | {"model.name", "model.dropout"}
    model = {key: value for key, value in theirs["model"].items() if f"model.{key}" not in given}
    train = {} if "train.margin" in given else {"margin": theirs["train"]["margin"]}
    return config.with_values(model=model, train=train), without_leaks(data, earlier)


def prepare(config: Config, overrides: Settings, data: Dataset, parent: Path = OUTPUTS) -> Request:
    """Resolve a config for its data. Without `out`, the run's folder is in `parent`, named for its identity."""
    if config.dataset.sha256 not in (None, data.digest):
        raise UserError(f"The data's hash is {data.digest}, which is not dataset.sha256.")
    if config.train.tensorboard:
        require("torch.utils.tensorboard", "tensorboard")
    config = tasks.find(config.task).settle(config, data).with_values(dataset={"sha256": data.digest})
    return Request(config.with_values(out=config.out or str(parent / run_name(config))), overrides)
