"""The files of a run. Each is written whole or not at all, and none is a pickle."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import yaml
from safetensors import SafetensorError

from kgx.config.compose import from_yaml, to_yaml
from kgx.config.overrides import Settings
from kgx.config.schema import Config
from kgx.data.dataset import Dataset
from kgx.data.graph import Graph
from kgx.data.pair import GraphPair
from kgx.errors import UserError
from kgx.files import replacing, write_text

FORMAT_VERSION = 1

CONFIG = "config.yaml"
OVERRIDES = "overrides.json"
VOCABULARY = "vocabulary.json"
TRIPLES = "splits.safetensors"
WEIGHTS = "weights.safetensors"
HISTORY = "history.csv"
METRICS = "metrics.json"
TABLES_MARK = ".kgx-tables"  # in a folder whose tables are kgx's to replace: a sweep's or a report's
RUN_MARK = ".kgx-run"  # written first, so that whatever a killed start leaves is known to be kgx's
LOCK = ".lock"
LOG = "run.log"
CHECKPOINT = "checkpoint.safetensors"
REFIT_CHECKPOINT = "refit-checkpoint.safetensors"
PROGRESS = "progress.json"
FAILURE = "failure.txt"
TENSORBOARD = "tensorboard"
TEACHERS = ".teachers"  # their labels, in a sweep's folder or in an unfinished run's
OWN_FILES = (
    *(CONFIG, OVERRIDES, VOCABULARY, TRIPLES, WEIGHTS, HISTORY, METRICS, LOG),
    *(CHECKPOINT, REFIT_CHECKPOINT, PROGRESS, FAILURE, TENSORBOARD, TEACHERS),
)


@contextmanager
def reading(path: Path, advice: str = "Restore it, or delete its folder and train again.") -> Iterator[Path]:
    """Turn a missing or damaged file into a message that names it."""
    try:
        yield path
    except FileNotFoundError as error:
        raise UserError(f"{path} is missing. {advice}") from error
    except (ValueError, KeyError, TypeError, IndexError, RuntimeError, yaml.YAMLError, SafetensorError) as error:
        raise UserError(f"{path} is damaged. {advice}") from error


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, and this kgx reads up to {FORMAT_VERSION}. Upgrade kgx.")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def started(self) -> bool:
        return (self / OVERRIDES).is_file() and (self / CONFIG).is_file()

    @property
    def finished(self) -> bool:
        return (self / METRICS).is_file() and (self / CONFIG).is_file()

    def write_request(self, config: Config, overrides: Settings) -> None:
        """The resolved config, and the settings that the user gave for it."""
        (self / RUN_MARK).touch()
        self.write_json(OVERRIDES, overrides)
        write_text(self / CONFIG, to_yaml(config))

    def read_config(self) -> Config:
        with reading(self / CONFIG) as path:
            try:
                return from_yaml(path.read_text(encoding="utf-8"))
            except UserError as error:
                raise UserError(f"{path}: {error}") from error

    def write_json(self, name: str, value: Any) -> None:
        write_text(self / name, json.dumps(value, indent=1, ensure_ascii=False, default=str) + "\n")

    def read_json(self, name: str) -> Any:
        with reading(self / name) as path:
            return json.loads(path.read_bytes())

    def read_metrics(self) -> dict[str, Any]:
        metrics = self.read_json(METRICS)
        with reading(self / METRICS) as path:
            check_version(metrics["format_version"], path)
        return metrics

    def write_data(self, data: Dataset) -> None:
        names, arrays = data.pack()
        self.write_json(VOCABULARY, names)
        narrow = {
            key: array.astype(np.int32 if array.dtype.kind == "i" else np.float32, "C") for key, array in arrays.items()
        }
        with replacing(self / TRIPLES) as partial:
            partial.write_bytes(safetensors.numpy.save(narrow))

    def read_data(self, digest: str | None) -> Graph | GraphPair:
        names = self.read_json(VOCABULARY)
        with reading(self / TRIPLES) as path:
            stored = safetensors.numpy.load(path.read_bytes())
            arrays = {
                key: array.astype(np.int64 if array.dtype.kind == "i" else np.float32) for key, array in stored.items()
            }
            data = GraphPair.unpack(names, arrays) if "graphs" in names else Graph.unpack(names, arrays)
            if data.digest != digest:
                raise UserError(f"{path} and {VOCABULARY} do not hold the data that this run was trained on.")
        return data

    def write_history(self, rows: list[dict[str, float]]) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, list({key: None for row in rows for key in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_text(self / HISTORY, text.getvalue())

    def read_history(self) -> list[dict[str, float]]:
        with reading(self / HISTORY) as path, path.open(encoding="utf-8", newline="") as file:
            return [{key: float(value) for key, value in row.items() if value} for row in csv.DictReader(file)]
