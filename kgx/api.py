"""The command line's verbs as functions, for scripts and notebooks.

Each takes overrides as the command line does ("model.dim=200"), dictionaries of them, and keywords (`dataset="umls"`,
`train={"lr": 0.01}`). In `sweep`, a list or a range is the values to try.
"""

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kgx.config.overrides import Settings, as_axis, flatten, parse
from kgx.config.schema import Config
from kgx.data.sources import Sources
from kgx.files import user_path
from kgx.reports.terminal import showing_messages

# torch is imported only once the settings have been checked, so that a mistake is answered at once.
if TYPE_CHECKING:
    import pandas as pd

    from kgx.runs.stored import Run
    from kgx.sweeps.reproduction import Reproduction
    from kgx.sweeps.session import Sweep
    from kgx.tasks.base import Evaluation

Override = str | Mapping[str, Any]

_FRAME = "<pandas.DataFrame>"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return str(Path(value).absolute()) if isinstance(value, PathLike) else value


def _settings(overrides: tuple[Override, ...], keywords: Settings, lists_are_axes: bool = False) -> Settings:
    settings: Settings = {}
    for given in (*overrides, keywords):
        if isinstance(given, str):
            settings |= parse([given])
            continue
        for key, value in ((key, _plain(value)) for key, value in flatten(given).items()):
            settings[key] = as_axis(key, value) if lists_are_axes else value
    return settings


def _with_sources(settings: Settings) -> tuple[Settings, Sources]:
    """The settings, in which a label stands for a DataFrame, and what reads their data."""
    frame: Any = settings.get("dataset")
    if not _is_frame(frame):
        return settings, Sources()
    return {"dataset.name": "dataframe"} | settings | {"dataset": _FRAME}, Sources({_FRAME: frame})


def _is_frame(value: Any) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def resolve(*overrides: Override, **keywords: Any) -> Config:
    """The config that `train` would use, with a value for every `auto`."""
    settings, sources = _with_sources(_settings(overrides, keywords))
    with showing_messages():
        config = sources.compose(settings)

        from kgx.runs.request import prepare, started_from

        config, data = started_from(config, settings, sources.load(config.dataset))
        return prepare(config, settings, data).config


def train(*overrides: Override, quiet: bool = False, **keywords: Any) -> "Run":
    """Train and evaluate one run, or continue it. A finished run is returned as it is."""
    settings, sources = _with_sources(_settings(overrides, keywords))
    with showing_messages(not quiet):
        started = time.perf_counter()
        config = sources.compose(settings)
        data = sources.load(config.dataset)
        seconds = time.perf_counter() - started

        from kgx.reports.progress import showing_progress
        from kgx.runs import training
        from kgx.runs.request import prepare, started_from

        config, data = started_from(config, settings, data)
        request = prepare(config, {key: value for key, value in settings.items() if key != "out"}, data)
        with nullcontext() if quiet else showing_progress(config.train.metric) as observer:
            return training.train(request, data, load_seconds=seconds, observer=observer)


def load(path: str | Path, trust: bool = False) -> "Run":
    """Open a finished run. If it names a model class from outside kgx, using that needs `trust`."""
    from kgx.runs.stored import Run

    return Run(path, trust)


def evaluate(run: "Run | str | Path", *overrides: Override, test: Any = None, **keywords: Any) -> "Evaluation":
    """Evaluate a finished run on its test split, on `evaluator.split`, or on the file or DataFrame `test`."""
    with showing_messages():
        source = user_path(test) if isinstance(test, str | PathLike) else test
        return _opened(run).evaluate(_settings(overrides, keywords), source)


def predict(run: "Run | str | Path", **question: Any) -> "pd.DataFrame":
    """A run's answers, by name. The keywords are the options of `kgx predict`; a file may be a list or a DataFrame."""
    from kgx.reports.answers import answers_table

    return answers_table(_opened(run), **question).frame()


def export(run: "Run | str | Path", to: str | Path, formats: Sequence[str] | None = None) -> list[Path]:
    """Write a run's vectors with their names, or its links, to a folder. Returns the files."""
    from kgx.reports.export import export_run

    return export_run(_opened(run), user_path(to), formats)


def _opened(run: "Run | str | Path") -> "Run":
    return load(run) if isinstance(run, str | Path) else run


def sweep(*overrides: Override, quiet: bool = False, **keywords: Any) -> "Sweep":
    """Run a grid or a search. Failed trials raise nothing: they are rows of `table`, and are listed in `failures`."""
    from kgx.sweeps.session import Sweep

    with showing_messages(not quiet):
        return Sweep(*_with_sources(_settings(overrides, keywords, lists_are_axes=True))).run(quiet)


def reproduce(table: str, *overrides: Override, quiet: bool = False, **keywords: Any) -> "Reproduction":
    """Run a paper's table as a sweep. The result's `table` has the published figures beside the measured ones."""
    from kgx.sweeps.reproduction import Reproduction

    with showing_messages(not quiet):
        return Reproduction(table, _settings(overrides, keywords, lists_are_axes=True)).run(quiet)


def report(*paths: str | PathLike[str], to: str | Path | None = None) -> "pd.DataFrame":
    """One row for each run at or below these paths. With `to`, write the tables and the page of `kgx report` there."""
    from kgx.reports.page import write_report
    from kgx.reports.results import Standings, find_results
    from kgx.reports.tables import trials_table

    standings = Standings(find_results(paths))
    if to is not None:
        write_report(standings, user_path(to))
    return trials_table(standings).frame()
