"""A paper's table, run as a sweep."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from kgx import tasks
from kgx.config.compose import by_group, compose_dataset
from kgx.config.overrides import Settings, spell
from kgx.config.sweep import GridSearch, SweepConfig
from kgx.config.tables import Line, listed, read_table
from kgx.config.tree import choose
from kgx.data.sources import Sources
from kgx.errors import UnknownSetting, UserError
from kgx.files import slug, user_path, write_text
from kgx.reports.comparison import Measured, Measurements, comparison_table, recorded
from kgx.reports.figures import plots
from kgx.reports.formats import Table, write_table
from kgx.reports.results import Result, Standings
from kgx.reports.tables import check_destination
from kgx.runs.folder import TABLES_MARK, RunFolder
from kgx.runs.request import OUTPUTS, Request
from kgx.runs.teachers import teachers_to_train
from kgx.sweeps.plan import Planner, combinations
from kgx.sweeps.search import Grid
from kgx.sweeps.session import Sweep
from kgx.tasks.devices import pick_device

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

_USUAL_SECONDS = 60  # of a run that can neither be tried out nor looked up


class Reproduction:
    """Building one validates every run, and writes nothing.

    `dataset` and `model` choose among the table's lines, or add to them. Other settings go to every line that does not
    set them itself. Where they give a line several values, the best on validation stands.
    """

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self._settings, self._sources = choose("table", name), by_group(settings), Sources()
        self._datasets = [self._spelt(given) for given in listed(self._settings.pop("dataset", None))]
        self._models = [choose("model", given) for given in listed(self._settings.pop("model", None))]
        self.paper = read_table(name).including(self._datasets, self._models)
        out = self._settings.pop("out", None)
        self.path = OUTPUTS / slug("reproduce", self.name) if out is None else user_path(str(out))
        if RunFolder(self.path).started:
            raise UserError(f"{self.path} holds a single run. Give the table a folder of its own with out=.")
        check_destination(self.path, [f"{self.name}.{suffix}" for suffix in ("csv", "md", "tex")])
        self.lines: list[tuple[Line, list[Request]]] = []
        self.sweep = Sweep(self._settings | {"out": str(self.path / "runs")}, self._sources, self._plan, out is None)

    def __repr__(self) -> str:
        return f"Reproduction({self.name!r}, {str(self.path)!r})"

    def expected_seconds(self) -> float:
        """Of the runs that are left. Gradient training is timed here for a few steps; the rest is looked up."""
        known = {(row["dataset"], row["model"]): float(row["seconds"]) for row in recorded() if row["seconds"]}
        left = {request.folder: (line, request) for line, requests in self.lines for request in requests}
        total, taught = 0.0, set[str]()
        for line, request in (run for folder, run in left.items() if not folder.finished):
            config, teachers = request.config, teachers_to_train(request.config) - taught
            timed = tasks.find(config.task).seconds(
                config, self.sweep.planner.data(request), pick_device(config.device)
            )
            total += timed * (1 + len(teachers)) if timed else known.get((line.dataset, line.name), _USUAL_SECONDS)
            taught |= teachers
        return total

    def run(self, quiet: bool = False) -> Reproduction:
        """Run what is left. The table is written even if it is interrupted."""
        if not quiet:
            self.announce()
        try:
            self.sweep.run(quiet)
        finally:
            if self.sweep.results:
                (self.path / TABLES_MARK).touch()
                write_table(self.comparison, self.path / f"{self.name}.csv")
                for ending, svg in plots(self.paper, self.measurements).items():
                    write_text(self.path / f"{slug(self.name, ending)}.svg", svg)
        return self

    def announce(self) -> None:
        left = {request.folder for _, requests in self.lines for request in requests if not request.folder.finished}
        minutes = self.expected_seconds() / 60
        time = f"{minutes / 60:.1f} hours" if minutes > 100 else f"{max(1, round(minutes))} min"
        log.info(
            "%s", f"{len(left):,} run(s) to do. Expected time: about {time}." if left else "Every run is finished."
        )

    @property
    def measurements(self) -> Measurements:
        results: dict[RunFolder, Result] = {result.folder: result for result in self.sweep.results}
        standings = (
            (line, Standings([results[r.folder] for r in runs if r.folder in results])) for line, runs in self.lines
        )
        return {
            (line.dataset, line.name): Measured.of(ranked.winners[0], line.metrics)
            for line, ranked in standings
            if ranked.winners
        }

    @property
    def comparison(self) -> Table:
        changes = [spell(*setting) for setting in ({"recipe": "fast"} | self.sweep.config.space).items()]
        return comparison_table(self.paper, self.measurements, f"Run with {' '.join(changes)}.")

    @property
    def table(self) -> pd.DataFrame:
        """One row a cell, as in the CSV file."""
        return self.comparison.frame()

    def _spelt(self, dataset: str | Path) -> str:
        config = compose_dataset({"dataset": dataset})
        return config.path or config.name

    def _plan(self, config: SweepConfig, planner: Planner) -> Grid:
        if not isinstance(config.search, GridSearch):
            raise UserError("A table runs whole, so it takes no search=. Find settings with `kgx sweep`.")
        lines = [line for line in self.paper.lines() if self._is_wanted(line)]
        missing = {name: error for name in {line.dataset for line in lines} if (error := self._missing(name, config))}
        if len(missing) == len({line.dataset for line in lines}):
            raise next(iter(missing.values()), UserError(f"No line of {self.name} has that dataset and that model."))
        for name, error in missing.items():
            log.warning("%s is not run. %s", name, error)
        unknown: dict[str, list[UnknownSetting]] = {}
        for line in (line for line in lines if line.dataset not in missing):
            self.lines.append((line, _requests(planner, config.space | (line.settings or {}), unknown)))
        for errors in unknown.values():
            if len(errors) == len(self.lines):
                raise errors[0]
        return Grid(list({request.folder: request for _, runs in self.lines for request in runs}.values()))

    def _is_wanted(self, line: Line) -> bool:
        return line.settings is not None and all(
            not names or line.settings.get(key) in names
            for key, names in (("dataset", self._datasets), ("model", self._models))
        )

    def _missing(self, dataset: str, config: SweepConfig) -> UserError | None:
        try:
            self._sources.load(compose_dataset(combinations(config.space)[0] | {"dataset": dataset}))
        except UserError as error:
            return error
        return None


def _requests(planner: Planner, space: Settings, unknown: dict[str, list[UnknownSetting]]) -> list[Request]:
    """A setting that this line's model lacks is left out, and noted in `unknown`."""
    try:
        return planner.requests(combinations(space))
    except UnknownSetting as error:
        if error.key not in space:
            raise
        unknown.setdefault(error.key, []).append(error)
        return _requests(planner, {key: value for key, value in space.items() if key != error.key}, unknown)
