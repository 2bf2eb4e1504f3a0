"""From a dataset's settings to its graph."""

from pathlib import Path

from kgx.config.schema import DatasetConfig
from kgx.data.catalogue import fetch
from kgx.data.family import family_graph
from kgx.data.graph import Graph
from kgx.data.readers import read_folder
from kgx.errors import UserError


def folder_of(dataset: DatasetConfig) -> Path:
    """The folder that holds the dataset's files, downloading them if need be."""
    if dataset.path:
        folder = Path(dataset.path).expanduser()
        if not folder.is_dir():
            problem = "is a file" if folder.exists() else "does not exist"
            raise UserError(f"{folder} {problem}. Give a folder that holds train, valid and test files.")
        return folder
    if not dataset.download:
        raise UserError(f"{dataset.name} has no files: it is generated when it is used.")
    return fetch(dataset.name, dataset.download.url, dataset.download.files, dataset.download.archive)


def load_graph(dataset: DatasetConfig) -> Graph:
    if dataset.synthetic and not dataset.path:
        return family_graph(dataset.synthetic.families, dataset.synthetic.seed)
    return read_folder(folder_of(dataset), dataset.encoding)
