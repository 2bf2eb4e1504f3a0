"""A sweep from its settings to its tables."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from kgx.config.overrides import Settings
from kgx.config.sweep import SweepConfig, compose_sweep
from kgx.data.sources import Sources
from kgx.errors import UserError
from kgx.reports.board import Board
from kgx.reports.formats import Table
from kgx.reports.results import Result, Standings
from kgx.reports.tables import check_destination, pooled_table, trials_table, write_tables
from kgx.runs.folder import CHECKPOINT, LOCK, TABLES_MARK, RunFolder
from kgx.runs.stored import Run
from kgx.sweeps.launchers import build_launcher
from kgx.sweeps.plan import Planner, default_folder
from kgx.sweeps.runner import Runner
from kgx.sweeps.search import Search, build_search

if TYPE_CHECKING:
    import pandas as pd


class Sweep:
    """Building one validates every trial, and writes nothing.

    Without `out`, or if it `adopts`, it copies the trials that have finished elsewhere under `outputs/`.
    """

    def __init__(
        self,
        settings: Settings,
        sources: Sources | None = None,
        search: Callable[[SweepConfig, Planner], Search] = build_search,
        adopts: bool = False,
    ) -> None:
        sources = sources or Sources()
        self.config = compose_sweep(settings)
        self.path: Path = self.config.out or default_folder(self.config.space, sources)
        if RunFolder(self.path).started:
            raise UserError(f"{self.path} holds a single run. Give the sweep a folder of its own with out=.")
        check_destination(self.path)
        self.planner = Planner(self.path, self.config.space, sources)
        self._search, self._adopts = search(self.config, self.planner), adopts or self.config.out is None
        need = self.planner.most_memory(self._search.planned)
        self._launcher = build_launcher(self.config.launcher, self._search.planned, self.path, need)
        self.results: list[Result] = []

    def __repr__(self) -> str:
        return f"Sweep({str(self.path)!r}, {len(self.results)} trials, {len(self.failures)} failed)"

    def plan(self) -> Table:
        """The trials that are known before any has run."""
        rows = []
        for request in self._search.planned:
            folder, config = request.folder, request.config
            state = "finished" if folder.finished else "resumes" if (folder / CHECKPOINT).exists() else "new"
            varied = {
                key: value for key, value in self.planner.varied(request).items() if key not in ("dataset", "model")
            }
            labels = {"dataset": config.dataset.label, "model": config.model.name}
            rows.append(labels | varied | {"state": state, "run": folder.path.name})
        return Table(rows)

    def run(self, quiet: bool = False) -> Sweep:
        """Run what is left. The tables are written even if it is interrupted."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            (self.path / TABLES_MARK).touch()
        except OSError as error:
            raise UserError(f"Cannot write to {self.path}: {error.strerror}. Set another out=.") from error
        board = Board(quiet)
        runner = Runner(self.planner, self._launcher, board, self._adopts)
        try:
            with board, closing(self._launcher):
                self._search.run(runner)
        finally:
            self.results = list(runner.results.values())
            if self.results:
                with FileLock(self.path / LOCK):  # so that the three formats come from the same command
                    write_tables(self.standings, self.path)
        return self

    @property
    def standings(self) -> Standings:
        return Standings(self.results)

    @property
    def table(self) -> pd.DataFrame:
        """One row a trial, as in results.csv."""
        return trials_table(self.standings).frame()

    @property
    def summary(self) -> pd.DataFrame:
        """One row a setting, pooled over seeds."""
        return pooled_table(self.standings).frame()

    @property
    def best(self) -> dict[tuple[str, str], Run]:
        """The winner on validation for each (dataset, model); of several seeds, the lowest."""
        return {(pool.dataset, pool.model): Run(pool.first.folder.path, trust=True) for pool in self.standings.winners}

    @property
    def failures(self) -> list[Result]:
        return [result for result in self.results if result.failure]
