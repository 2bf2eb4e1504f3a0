"""From a dataset's settings to its data, and from a run's settings to its config."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kgx.config.compose import Purpose, compose
from kgx.config.dataset import DatasetConfig
from kgx.config.overrides import Settings
from kgx.config.schema import Config
from kgx.data.cache import cached
from kgx.data.catalogue import fetch, roots
from kgx.data.family import family_graph
from kgx.data.graph import Graph
from kgx.data.pair import GraphPair
from kgx.data.pair_readers import is_pair, read_pair
from kgx.data.readers import read_graph
from kgx.errors import UserError
from kgx.files import user_path

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

Data = Graph | GraphPair


def place_of(dataset: DatasetConfig) -> Path:
    """The dataset's file or folder, downloaded if need be."""
    if dataset.path:
        if not (place := user_path(dataset.path)).exists():
            raise UserError(f"{place} does not exist. Give a file of facts, a folder, or a name from `kgx list`.")
        return place
    if not dataset.download:
        raise UserError(f"{dataset.name} has no files: it is generated when it is used.")
    return fetch(dataset.name, dataset.folder or dataset.name, dataset.download)


def load_data(dataset: DatasetConfig) -> Data:
    if not dataset.path and Path(dataset.name).is_dir() and not any(map(Path().samefile, filter(Path.exists, roots()))):
        log.warning("Using kgx's own dataset. For the folder of that name here, write dataset=./%s", dataset.name)
    if dataset.synthetic and not dataset.path:
        return family_graph(dataset.synthetic.families, dataset.synthetic.seed)
    place = place_of(dataset)
    if place.is_dir() and is_pair(place):
        return read_pair(place, dataset)
    return cached(place, dataset, lambda: read_graph(place, dataset))


def purpose_of(data: Data) -> Purpose:
    if isinstance(data, GraphPair):
        return Purpose("alignment", None if data.is_complete else "open")
    task = "link_prediction" if not data.values else "clustering" if data.is_matrix else "confidence"
    return Purpose(task, link_model="linked" if data.is_dense else None)


class Sources:
    """Reads each dataset once. `frames` are DataFrames, by the `dataset.path` that stands for each."""

    def __init__(self, frames: Mapping[str, pd.DataFrame] | None = None) -> None:
        self._frames = frames or {}
        self._loaded: dict[str, Data] = {}

    def load(self, dataset: DatasetConfig) -> Data:
        if (key := dataset.model_dump_json()) not in self._loaded:
            frame = self._frames.get(dataset.path or "")
            self._loaded[key] = load_data(dataset) if frame is None else read_graph(frame, dataset)
        return self._loaded[key]

    def compose(self, settings: Settings) -> Config:
        """A user's own data is read for this, since it decides the task."""
        return compose(settings, lambda dataset: purpose_of(self.load(dataset)))
