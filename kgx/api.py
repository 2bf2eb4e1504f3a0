"""The command line's verbs as functions, for scripts and notebooks.

Each takes overrides as the command line does ("model.dim=200"), dictionaries of them, and keywords (`dataset="umls"`,
`train={"lr": 0.01}`). In `sweep`, a list or a range is the values to try.
"""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kgx.config.compose import compose
from kgx.config.overrides import Choices, Settings, flatten, parse
from kgx.config.schema import Config
from kgx.data.sources import load_graph
from kgx.files import user_path
from kgx.reports.terminal import showing_messages

# torch is imported only once the settings have been checked, so that a mistake is answered at once.
if TYPE_CHECKING:
    import pandas as pd

    from kgx.runs.stored import Run
    from kgx.sweeps.session import Sweep
    from kgx.tasks.link_prediction import Evaluation

Override = str | Mapping[str, Any]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return str(value.absolute()) if isinstance(value, Path) else value


def _settings(overrides: tuple[Override, ...], keywords: Settings, lists_are_axes: bool = False) -> Settings:
    settings: Settings = {}
    for given in (*overrides, keywords):
        if isinstance(given, str):
            settings |= parse([given])
            continue
        for key, value in ((key, _plain(value)) for key, value in flatten(given).items()):
            is_axis = lists_are_axes and isinstance(value, list) and key != "evaluator.hits"
            settings[key] = Choices(value) if is_axis else value
    return settings


def resolve(*overrides: Override, **keywords: Any) -> Config:
    """The config that `train` would use, with a value for every `auto`."""
    settings = _settings(overrides, keywords)
    config = compose(settings)

    from kgx.runs.request import prepare

    with showing_messages():
        return prepare(config, settings, load_graph(config.dataset)).config


def train(*overrides: Override, quiet: bool = False, **keywords: Any) -> "Run":
    """Train and evaluate one run, or continue it. A finished run is returned as it is."""
    settings = _settings(overrides, keywords)
    config = compose(settings)
    with showing_messages(not quiet):
        started = time.perf_counter()
        graph = load_graph(config.dataset)
        seconds = time.perf_counter() - started

        from kgx.reports.progress import showing_progress
        from kgx.runs import training
        from kgx.runs.request import prepare

        request = prepare(config, {key: value for key, value in settings.items() if key != "out"}, graph)
        with nullcontext() if quiet else showing_progress(config.train.metric) as observer:
            return training.train(request, graph, load_seconds=seconds, observer=observer)


def load(path: str | Path) -> "Run":
    """Open a finished run."""
    from kgx.runs.stored import Run

    return Run(path)


def evaluate(run: "Run | str | Path", *overrides: Override, **keywords: Any) -> "Evaluation":
    """Rank a finished run's test split, or the one that `evaluator.split` names."""
    return (load(run) if isinstance(run, str | Path) else run).evaluate(_settings(overrides, keywords))


def sweep(*overrides: Override, quiet: bool = False, **keywords: Any) -> "Sweep":
    """Run a grid or a search. Failed trials raise nothing: they are rows of `table`, and are listed in `failures`."""
    from kgx.sweeps.session import Sweep

    with showing_messages(not quiet):
        return Sweep(_settings(overrides, keywords, lists_are_axes=True)).run(quiet)


def report(*paths: str | PathLike[str], to: str | Path | None = None) -> "pd.DataFrame":
    """One row for each run at or below these paths. With `to`, write the tables and the page of `kgx report` there."""
    from kgx.reports.page import write_report
    from kgx.reports.results import Standings, find_results
    from kgx.reports.tables import trials_table

    standings = Standings(find_results(paths))
    if to is not None:
        write_report(standings, user_path(to))
    return trials_table(standings).frame()
