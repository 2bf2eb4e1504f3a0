"""A sweep's trials while they run: a live table on a terminal, and a line per event elsewhere."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import rich.box
import rich.table
from rich.live import Live
from rich.text import Text

from kgx.errors import UserError
from kgx.reports.formats import printable
from kgx.reports.results import Result
from kgx.reports.terminal import messages, say
from kgx.runs.folder import PROGRESS, RunFolder

_STYLES = {"running": "cyan", "failed": "red", "finished": "green", "waiting": "dim"}  # in the order of display
_LOOK_AHEAD = 2000  # trials start in order, so only so many of those that wait can have begun


@dataclass
class _Trial:
    label: str
    state: str = "waiting"
    place: str = ""
    share: float = 0.0
    best: float | None = None
    seconds_left: float | None = None
    earlier: bool = False  # finished before this command


def _clock(seconds: float | None) -> str:
    return "" if seconds is None else str(timedelta(seconds=round(seconds)))


class Board:
    def __init__(self, quiet: bool = False) -> None:
        self._trials: dict[RunFolder, _Trial] = {}
        self._quiet, self._started, self._over = quiet, time.monotonic(), 0
        live = not quiet and (messages.is_terminal or messages.is_jupyter)
        self._live = Live(console=messages, auto_refresh=False, transient=True) if live else None

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._live.stop()
        if not self._quiet and (earlier := sum(trial.earlier for trial in self._trials.values())):
            say(f"{earlier} of {len(self._trials)} trials had finished before, and were not run again.")

    def add(self, folder: RunFolder, label: str) -> None:
        self._trials[folder] = _Trial(label)

    def finish(self, result: Result, earlier: bool) -> None:
        trial = self._trials[result.folder]
        trial.state, trial.share, trial.seconds_left, trial.earlier = result.status, 1.0, None, earlier
        self._over += 1
        outcome, metric = result.failure, result.config.train.metric
        if result.metrics:
            trial.best, trial.place = (
                result.metrics["valid"][metric],
                trial.place or result.metrics["hardware"]["device"],
            )
            outcome = f"valid {metric} {trial.best:.4f}"
        if not earlier and (result.failure or not self._live):
            self._line(f"[{self._over}/{len(self._trials)}] {trial.state} {trial.label}: {outcome}")

    def refresh(self) -> None:
        """Read what the workers have written of their progress."""
        unfinished = [item for item in self._trials.items() if item[1].state in ("waiting", "running")]
        for folder, trial in unfinished[:_LOOK_AHEAD]:
            with suppress(UserError):  # not started, or just finished
                progress = folder.read_json(PROGRESS)
                if trial.state == "waiting" and not self._live:
                    self._line(f"started {trial.label} on {progress['place']}")
                trial.state, trial.place, trial.best = "running", progress["place"], progress["best"]
                trial.share, trial.seconds_left = progress["step"] / progress["steps"], progress["seconds_left"]
        if self._live:
            self._live.update(self._table(), refresh=True)

    def _line(self, text: str) -> None:
        if not self._quiet:
            say(text)

    def _table(self) -> rich.table.Table:
        trials = list(self._trials.values())
        counts = ", ".join(f"{n} {state}" for state in _STYLES if (n := sum(trial.state == state for trial in trials)))
        shares = [trial.share for trial in trials if not trial.earlier]
        left = (time.monotonic() - self._started) * (len(shares) / sum(shares) - 1) if sum(shares) else None
        caption = counts + (f"; about {_clock(left)} left" if left else "")
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, caption=caption, caption_justify="left")
        table.add_column("trial", overflow="fold")
        for title in "state", "device", "best valid", "left":
            table.add_column(title, no_wrap=True)
        order = list(_STYLES)
        trials.sort(key=lambda trial: order.index(trial.state))
        for trial in trials[: max(5, (messages.height - 5) // 2)]:
            state = f"{trial.share:.0%}" if trial.state == "running" else trial.state
            best = "" if trial.best is None else f"{trial.best:.4f}"
            label, place = (Text(printable(text)) for text in (trial.label, trial.place))
            table.add_row(label, Text(state, _STYLES[trial.state]), place, best, _clock(trial.seconds_left))
        return table
