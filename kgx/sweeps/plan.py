"""From a space of settings to trials that are known to be valid."""

import math
from itertools import product
from pathlib import Path

from kgx.config.compose import compose
from kgx.config.overrides import MOST_TRIALS, Choices, Settings, spell
from kgx.data.graph import Graph
from kgx.data.sources import load_graph
from kgx.errors import UserError
from kgx.runs.identity import slug
from kgx.runs.request import OUTPUTS, Request, prepare
from kgx.tasks.automatic import total_steps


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
    return {key: value for key, value in space.items() if key.startswith("dataset") or key == "model"}


def default_folder(space: Settings) -> Path:
    """Named for the datasets and models alone, so that a wider grid finds the trials of a narrower one."""
    configs = [compose(chosen) for chosen in combinations(_subjects(space))]
    names = sorted({c.dataset.name for c in configs}), sorted({c.model.name for c in configs})
    return OUTPUTS / slug("sweep", *map("+".join, names))


class Planner:
    """Prepares trials for a sweep's folder. It reads each dataset once, and writes nothing."""

    def __init__(self, folder: Path, space: Settings) -> None:
        self.folder, self._space = folder, space
        self._graphs: dict[str | None, Graph] = {}  # by hash
        self._loaded: dict[str, Graph] = {}  # by the dataset's settings

    def request(self, settings: Settings) -> Request:
        config = compose(settings)
        source = config.dataset.model_dump_json()
        if source not in self._loaded:
            graph = self._loaded[source] = load_graph(config.dataset)
            self._graphs[graph.digest] = graph
        return prepare(config, settings, self._loaded[source], self.folder)

    def requests(self, trials: list[Settings]) -> list[Request]:
        """The distinct runs among these trials."""
        return list({request.folder: request for request in map(self.request, trials)}.values())

    def graph(self, request: Request) -> Graph:
        return self._graphs[request.config.dataset.sha256]

    def steps(self, request: Request) -> int:
        return total_steps(request.config, self.graph(request))

    def varied(self, request: Request) -> Settings:
        """What sets the trial apart from the others."""
        return {key: value for key, value in request.overrides.items() if self._space.get(key) != value}

    def label(self, request: Request) -> str:
        return " ".join(spell(*setting) for setting in self.varied(request).items()) or request.folder.path.name
