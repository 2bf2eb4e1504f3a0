"""One trial as a worker receives it, on whichever machine."""

import functools
import time
from pathlib import Path
from typing import Any, NamedTuple

from kgx.config.schema import validate_config
from kgx.data.sources import Data
from kgx.errors import KgxError
from kgx.runs.folder import RunFolder
from kgx.runs.request import Request
from kgx.runs.training import train


class Job(NamedTuple):
    """Plain data, with absolute paths inside the sweep's folder."""

    config: dict[str, Any]
    overrides: dict[str, Any]
    sweep: str
    data: str

    def placed(self, threads: int, device: str | None = None) -> Job:
        """The job as a launcher runs it. A number of threads that the user set stands."""
        place = {"threads": self.config["threads"] or threads, "device": device or self.config["device"]}
        return self._replace(config=self.config | place)


@functools.lru_cache(maxsize=4)
def _data(folder: str, digest: str | None) -> Data:
    return RunFolder(Path(folder)).read_data(digest)


def run_job(job: Job) -> str | None:
    """Train the trial. The result is why it failed, if it did; the traceback is in the run's log."""
    try:
        started, config = time.perf_counter(), validate_config(job.config)
        data = _data(job.data, config.dataset.sha256)
        train(Request(config, job.overrides), data, load_seconds=time.perf_counter() - started, sweep=Path(job.sweep))
    except KgxError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}".splitlines()[0]
    return None
