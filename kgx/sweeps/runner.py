"""Seeing a batch of trials through, whatever becomes of each."""

import queue
import shutil
import tempfile
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kgx.errors import UserError
from kgx.files import write_text
from kgx.reports.board import Board
from kgx.reports.results import Result
from kgx.runs.folder import FAILURE, LOCK, PROGRESS, TRIPLES, RunFolder
from kgx.runs.request import OUTPUTS, Request
from kgx.sweeps.job import Job
from kgx.sweeps.launchers import Launcher
from kgx.sweeps.plan import Planner

_REFRESH_SECONDS = 0.5


class Runner:
    """Launches the trials that have not finished, and collects a result for every one."""

    def __init__(self, planner: Planner, launcher: Launcher, board: Board, adopt: bool) -> None:
        self.planner, self.launcher, self.board, self.adopt = planner, launcher, board, adopt
        self.results: dict[RunFolder, Result] = {}

    def __call__(self, batch: list[Request]) -> list[Result]:
        new = {request.folder: request for request in batch if request.folder not in self.results}
        pending = []
        for folder, request in new.items():
            self.board.add(folder, self.planner.label(request))
            self.results[folder] = Result(folder, *request)
            if self.adopt and not folder.path.exists():
                _adopt(folder)
            if folder.finished:
                self._record(request, None, earlier=True)
            else:
                _note(request, failure=None)
                pending.append(request)
        if pending:
            futures = self.launcher.launch([self._job(request) for request in pending], batch=len(new))
            self._collect(dict(zip(futures, pending, strict=True)))
        return [self.results[request.folder] for request in batch]

    def _collect(self, running: dict[Future[str | None], Request]) -> None:
        done: queue.SimpleQueue[Future[str | None]] = queue.SimpleQueue()
        for future in running:
            future.add_done_callback(done.put)
        refreshed = time.monotonic()
        while running:
            with suppress(queue.Empty):
                future = done.get(timeout=_REFRESH_SECONDS)
                error = future.exception()
                self._record(running.pop(future), self.launcher.explain(error) if error else future.result())
            if time.monotonic() - refreshed >= _REFRESH_SECONDS:
                self.board.refresh()
                refreshed = time.monotonic()

    def _job(self, request: Request) -> Job:
        """Workers read the data from the sweep's folder, so they need no dataset and parse none."""
        sweep, data = self.planner.folder.absolute(), self.planner.data(request)
        stored = RunFolder(sweep / ".data" / data.digest[:16])
        if not (stored / TRIPLES).exists():
            stored.path.mkdir(parents=True, exist_ok=True)
            stored.write_data(data)
        config = request.config.model_dump() | {"out": str(request.folder.path.absolute())}
        return Job(config, request.overrides, str(sweep), str(stored.path))

    def _record(self, request: Request, failure: str | None, earlier: bool = False) -> None:
        folder, metrics = request.folder, None
        try:
            if not failure or folder.finished:
                metrics, failure = folder.read_metrics(), None
        except UserError as error:
            failure = str(error)
        if failure:
            _note(request, failure)
        result = self.results[folder] = Result(folder, *request, metrics, failure)
        self.board.finish(result, earlier)


def _note(request: Request, failure: str | None) -> None:
    """Tell later reports that the trial is due, or has failed, unless another command has it or the disk refuses."""
    folder = request.folder
    with suppress(OSError, Timeout):
        folder.path.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK, timeout=0):
            if not folder.started:
                folder.write_request(*request)
            if failure:
                write_text(folder / FAILURE, failure + "\n")
            (folder / PROGRESS).unlink(missing_ok=True)


def _adopt(folder: RunFolder) -> None:
    """Copy the same run from elsewhere under `outputs/`, as when a sweep gains a dataset or a model."""
    name = folder.path.name
    parents = OUTPUTS, *sorted(OUTPUTS.glob("sweep-*")), *sorted(OUTPUTS.glob("reproduce-*/runs"))
    if source := next((parent / name for parent in parents if RunFolder(parent / name).finished), None):
        with suppress(OSError), tempfile.TemporaryDirectory(prefix=".", dir=folder.path.parent) as staging:
            shutil.copytree(source, Path(staging) / name).rename(folder.path)
