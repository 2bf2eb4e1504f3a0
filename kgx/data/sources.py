"""From a dataset's settings to its graph."""

import logging
from pathlib import Path

from kgx.config.schema import DatasetConfig
from kgx.data.catalogue import fetch, roots
from kgx.data.family import family_graph
from kgx.data.graph import Graph
from kgx.data.readers import read_folder
from kgx.errors import UserError
from kgx.files import user_path

log = logging.getLogger(__name__)


def folder_of(dataset: DatasetConfig) -> Path:
    """The folder that holds the dataset's files, downloading them if need be."""
    if dataset.path:
        folder = user_path(dataset.path)
        if not folder.is_dir():
            problem = "is a file" if folder.exists() else "does not exist"
            raise UserError(f"{folder} {problem}. Give a folder that holds train, valid and test files.")
        return folder
    if not dataset.download:
        raise UserError(f"{dataset.name} has no files: it is generated when it is used.")
    return fetch(dataset.name, dataset.download.url, dataset.download.files, dataset.download.archive)


def load_graph(dataset: DatasetConfig) -> Graph:
    if not dataset.path and Path(dataset.name).is_dir() and not any(map(Path().samefile, filter(Path.exists, roots()))):
        log.warning("Using kgx's own dataset. For the folder of that name here, write dataset=./%s", dataset.name)
    if dataset.synthetic and not dataset.path:
        return family_graph(dataset.synthetic.families, dataset.synthetic.seed)
    return read_folder(folder_of(dataset), dataset.encoding)
