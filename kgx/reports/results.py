"""Runs as a report sees them: finished, failed or unfinished, pooled over seeds, and ranked on validation."""

import json
import shlex
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from kgx.config.evaluators import higher_is_better
from kgx.config.overrides import Settings, flatten, spell
from kgx.config.schema import Config
from kgx.errors import UserError
from kgx.files import user_path
from kgx.runs.folder import FAILURE, OVERRIDES, RunFolder
from kgx.runs.identity import defining

_OF_THE_MODEL = "inputs", "remarks"  # parts of a protocol in which rows of one table may differ


@dataclass(frozen=True, eq=False)
class Result:
    folder: RunFolder
    config: Config
    overrides: Settings
    metrics: dict[str, Any] | None = None
    failure: str | None = None

    @classmethod
    def read(cls, folder: RunFolder) -> Result:
        config, overrides = folder.read_config(), folder.read_json(OVERRIDES)
        if folder.finished:
            try:
                return cls(folder, config, overrides, folder.read_metrics())
            except UserError as error:
                return cls(folder, config, overrides, failure=str(error))
        failed = (folder / FAILURE).exists()
        return cls(folder, config, overrides, None, (folder / FAILURE).read_text("utf-8").strip() if failed else None)

    @property
    def status(self) -> str:
        return "finished" if self.metrics else "failed" if self.failure else "unfinished"

    @cached_property
    def settings(self) -> Settings:
        return flatten(self.config.model_dump())

    @property
    def command(self) -> str:
        """The command that trains this run again. The last digits depend on the number of threads, so it names that."""
        hardware = self.metrics["hardware"] if self.metrics else {}
        threads = {"threads": hardware["threads"]} if hardware.get("device") == "cpu" else {}
        return shlex.join(["kgx", "train", *(spell(*setting) for setting in flatten(self.overrides | threads).items())])


def find_results(paths: Iterable[str | PathLike[str]]) -> list[Result]:
    """The runs at these paths, or up to two folders below them. Other files, as from a shell's `*`, are skipped."""
    roots = [user_path(path) for path in paths]
    folders: dict[Path, RunFolder] = {}
    for root in roots:
        if not root.exists():
            raise UserError(f"{root} does not exist.")
        below = (file.parent for depth in range(3) for file in sorted(root.glob("*/" * depth + OVERRIDES)))
        folders |= {path.resolve(): RunFolder(path) for path in below if RunFolder(path).started}
    if not folders:
        raise UserError(f"There are no runs in {', '.join(map(str, roots[:3]))}. Give folders of runs or of sweeps.")
    return [Result.read(folder) for folder in folders.values()]


@dataclass(frozen=True, eq=False)
class Pool:
    """Runs that differ in nothing but their seed."""

    dataset: str  # its name, marked if the same name stands for other data or another protocol too
    model: str
    results: list[Result]

    @property
    def first(self) -> Result:
        return (self.finished or self.results)[0]

    @cached_property
    def finished(self) -> list[Result]:
        """One run a seed: the same run in two folders is no second sample."""
        return list({result.config.seed: result for result in reversed(self.results) if result.metrics}.values())[::-1]

    @property
    def complete(self) -> bool:
        return len(self.finished) == len({result.config.seed for result in self.results})

    def values(self, split: str, metric: str) -> list[float]:
        found = (result.metrics[split].get(metric) for result in self.finished if result.metrics)
        return [value for value in found if value is not None]

    def mean(self, split: str, metric: str) -> float | None:
        return statistics.fmean(values) if (values := self.values(split, metric)) else None


class Standings:
    """Pools in order of dataset, model and validation score. The first of each dataset and model is its winner."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        labels = _dataset_labels(results)
        chosen: dict[str, set[str]] = defaultdict(set)
        for result in results:
            chosen[labels[result]].add(result.config.train.metric)
        self.metrics = {  # what each dataset's rows are ranked on
            labels[r]: r.config.train.metric if len(chosen[labels[r]]) == 1 else r.config.evaluator.default_metric
            for r in results
        }
        members: dict[tuple[str, str, str], list[Result]] = defaultdict(list)
        for result in results:
            rest = json.dumps(defining(result.config) | {"seed": None}, sort_keys=True)
            members[labels[result], result.config.model.name, rest].append(result)
        self.contests: dict[tuple[str, str], list[Pool]] = defaultdict(list)
        for (dataset, model, _), pooled in members.items():
            self.contests[dataset, model].append(Pool(dataset, model, sorted(pooled, key=lambda r: r.config.seed)))
        for pools in self.contests.values():
            pools.sort(key=self.order)
        by_score = sorted(self.contests.items(), key=lambda item: (item[0][0], self.order(item[1][0])))
        self.contests = dict(by_score)

    def order(self, pool: Pool) -> tuple[bool, bool, float]:
        """Best first. A setting that lost a seed comes after those that lost none, since its mean flatters it."""
        score = pool.mean("valid", metric := self.metrics[pool.dataset])
        return score is None, not pool.complete, (score or 0) * (-1 if higher_is_better(metric) else 1)

    @property
    def pools(self) -> list[Pool]:
        return [pool for pools in self.contests.values() for pool in pools]

    @property
    def winners(self) -> list[Pool]:
        return [pools[0] for pools in self.contests.values() if pools[0].finished]

    @cached_property
    def axes(self) -> list[str]:
        """The settings that tell the rows apart: those the user varied, not those that follow from them."""
        asked = {key: None for result in self.results for key in flatten(result.overrides)}
        keys = [key for key in asked if key.rpartition(".")[2] not in ("dataset", "model", "name", "seed", "threads")]
        axes = [key for key in keys if len({repr(flatten(r.overrides).get(key)) for r in self.results}) > 1]
        axes = [key for key in axes if len({repr(result.settings.get(key)) for result in self.results}) > 1]
        for pools in self.contests.values():  # the same command may have met other defaults
            for key in defining(pools[0].first.config):
                told_apart = _distinct(pools, axes)
                if told_apart < len(pools) and key != "seed" and _distinct(pools, [*axes, key]) > told_apart:
                    axes.append(key)
        return axes


def _distinct(pools: list[Pool], keys: list[str]) -> int:
    return len({repr([pool.first.settings.get(key) for key in keys]) for pool in pools})


def _dataset_labels(results: Sequence[Result]) -> dict[Result, str]:
    """Results can be compared when their data and their protocol agree. Those that cannot get different labels."""

    def trial(result: Result) -> tuple[str | None, str]:
        return result.config.dataset.sha256, result.config.evaluator.name

    def rules(result: Result) -> Settings:
        return {key: value for key, value in (result.metrics or {})["protocol"].items() if key not in _OF_THE_MODEL}

    protocols = {trial(result): rules(result) for result in reversed(results) if result.metrics}
    kinds: dict[str, list[object]] = defaultdict(list)
    marks: dict[tuple[str, int], str] = {}
    numbers = {}
    for result in results:
        dataset = result.config.dataset
        kind = trial(result), rules(result) if result.metrics else protocols.get(trial(result))
        if kind not in kinds[dataset.name]:
            kinds[dataset.name].append(kind)
        numbers[result] = kinds[dataset.name].index(kind) + 1
        if (dataset.name, numbers[result]) not in marks:
            marks[dataset.name, numbers[result]] = _mark(result, results)
    labels = {}
    for result, number in numbers.items():
        dataset = result.config.dataset
        labels[result] = dataset.label + (
            f" [{number}{marks[dataset.name, number]}]" if len(kinds[dataset.name]) > 1 else ""
        )
    return labels


def _mark(result: Result, results: Sequence[Result]) -> str:
    """What most likely sets its data or protocol apart."""
    dataset = result.config.dataset
    namesakes = [other.settings for other in results if other.config.dataset.name == dataset.name]
    keys = "evaluator.name", "dataset.path", "dataset.fold", "dataset.seed_ratio", "dataset.split_seed"
    differing = [key for key in keys if result.settings[key] and len({other[key] for other in namesakes}) > 1]
    words = [f"{key.removeprefix('dataset.')} " * (key in keys[2:]) + str(result.settings[key]) for key in differing]
    return f": {', '.join(words)}" if words else ""
