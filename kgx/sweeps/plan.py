"""From a space of settings to trials that are known to be valid."""

import math
from itertools import product
from pathlib import Path

from kgx import tasks
from kgx.config.overrides import MOST_TRIALS, Choices, Settings, spell
from kgx.data.dataset import Dataset
from kgx.data.sources import Sources
from kgx.errors import UserError
from kgx.files import slug
from kgx.runs.request import OUTPUTS, Request, prepare, started_from


def combinations(space: Settings) -> list[Settings]:
    """Every way to take one of each key's `Choices`. The last key varies fastest."""
    values = [value if isinstance(value, Choices) else [value] for value in space.values()]
    for key, choices in zip(space, values, strict=True):
        if not choices:
            raise UserError(f"{key} has no values to try.")
    if (size := math.prod(map(len, values))) > MOST_TRIALS:
        raise UserError(f"The grid has at least {size:,} trials, and the limit is {MOST_TRIALS:,}. Try search=tpe.")
    return [dict(zip(space, chosen, strict=True)) for chosen in product(*values)]


def contests(space: Settings) -> list[Settings]:
    """The space, split by dataset and model. Each part has a winner of its own."""
    return [space | chosen for chosen in combinations(_subjects(space))]


def _subjects(space: Settings) -> Settings:
    return {
        key: value for key, value in space.items() if key.startswith("dataset") or key in ("task", "model", "evaluator")
    }


def default_folder(space: Settings, sources: Sources) -> Path:
    """Named for the datasets and models alone, so that a wider grid finds the trials of a narrower one."""
    configs = [sources.compose(chosen) for chosen in combinations(_subjects(space))]
    names = sorted({c.dataset.name for c in configs}), sorted({c.model.name for c in configs})
    return OUTPUTS / slug("sweep", *map("+".join, names))


class Planner:
    """Prepares trials for a sweep's folder. It reads each dataset once, and writes nothing."""

    def __init__(self, folder: Path, space: Settings, sources: Sources) -> None:
        self.folder, self._space, self._sources = folder, space, sources
        self._data: dict[str | None, Dataset] = {}  # by hash

    def request(self, settings: Settings) -> Request:
        config = self._sources.compose(settings)
        config, data = started_from(config, settings, self._sources.load(config.dataset))
        self._data[data.digest] = data
        return prepare(config, settings, data, self.folder)

    def requests(self, trials: list[Settings]) -> list[Request]:
        """The distinct runs among these trials."""
        return list({request.folder: request for request in map(self.request, trials)}.values())

    def data(self, request: Request) -> Dataset:
        return self._data[request.config.dataset.sha256]

    def steps(self, request: Request) -> int:
        return tasks.find(request.config.task).steps(request.config, self.data(request))

    def most_memory(self, requests: list[Request]) -> int:
        """The least bytes that the largest of these trials takes."""
        return max(sum(tasks.find(r.config.task).memory(r.config, self.data(r)).values()) for r in requests)

    def varied(self, request: Request) -> Settings:
        """What sets the trial apart from the others."""
        return {key: value for key, value in request.overrides.items() if self._space.get(key) != value}

    def label(self, request: Request) -> str:
        return " ".join(spell(*setting) for setting in self.varied(request).items()) or request.folder.path.name
