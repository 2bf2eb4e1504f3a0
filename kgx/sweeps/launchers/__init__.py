"""Where trials run. This module stays light: a worker passes through it before it can ignore Ctrl-C."""

from concurrent.futures import Future
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from kgx.runs.request import Request
    from kgx.sweeps.job import Job


class Launcher(Protocol):
    """Built from its settings, the planned trials and the sweep's folder. It starts nothing before `launch`."""

    def launch(self, jobs: list[Job], batch: int) -> list[Future[str | None]]:
        """Queue the unfinished jobs of a batch of `batch` trials. A future gives what `run_job` returned."""

    def explain(self, error: BaseException) -> str:
        """A line on why a future raised."""

    def close(self) -> None:
        """Stop whatever still runs."""


def build_launcher(config: Any, planned: list[Request], folder: Path, need: int) -> Launcher:
    kind = getattr(import_module(f"{__name__}.{config.name}"), config.name.title())
    return kind(config, planned, folder, need) if config.name == "local" else kind(config, planned, folder)
