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
from kgx.data.graph import SPLITS, Graph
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
LOCK = ".lock"
LOG = "run.log"
CHECKPOINT = "checkpoint.safetensors"
PROGRESS = "progress.json"
FAILURE = "failure.txt"
TENSORBOARD = "tensorboard"
OWN_FILES = CONFIG, OVERRIDES, VOCABULARY, TRIPLES, WEIGHTS, HISTORY, METRICS, CHECKPOINT, PROGRESS, TENSORBOARD


@contextmanager
def reading(path: Path, advice: str = "Restore it, or delete its folder and train again.") -> Iterator[Path]:
    """Turn a missing or damaged file into a message that names it."""
    try:
        yield path
    except FileNotFoundError as error:
        raise UserError(f"{path} is missing. {advice}") from error
    except (ValueError, KeyError, TypeError, RuntimeError, yaml.YAMLError, SafetensorError) as error:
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

    def write_graph(self, graph: Graph) -> None:
        self.write_json(VOCABULARY, {"entities": graph.entities, "relations": graph.relations})
        with replacing(self / TRIPLES) as partial:
            partial.write_bytes(safetensors.numpy.save({k: v.astype(np.int32) for k, v in graph.splits.items()}))

    def read_graph(self, digest: str | None) -> Graph:
        names = self.read_json(VOCABULARY)
        with reading(self / TRIPLES) as path:
            stored = safetensors.numpy.load(path.read_bytes())
            splits = {split: stored[split].astype(np.int64).reshape(-1, 3) for split in SPLITS}
            graph = Graph(names["entities"], names["relations"], splits)
            # The kernels index without checks, so ids are checked here even when the hash agrees.
            sizes = [len(graph.entities), len(graph.relations), len(graph.entities)]
            if graph.digest != digest or not ((graph.triples >= 0) & (graph.triples < sizes)).all():
                raise UserError(f"{path} and {VOCABULARY} do not hold the data that this run was trained on.")
        return graph

    def write_history(self, rows: list[dict[str, float]]) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, list({key: None for row in rows for key in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_text(self / HISTORY, text.getvalue())

    def read_history(self) -> list[dict[str, float]]:
        with reading(self / HISTORY) as path, path.open(encoding="utf-8", newline="") as file:
            return [{key: float(value) for key, value in row.items() if value} for row in csv.DictReader(file)]
