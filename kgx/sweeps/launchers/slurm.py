"""Trials as Slurm job arrays, through submitit."""

import logging
import shutil
import subprocess
import threading
import time
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from kgx.config.sweep import SlurmLauncher
from kgx.errors import UserError, require
from kgx.runs.request import Request
from kgx.sweeps.job import Job, run_job

_ARRAY_SIZE = 1000  # Slurm's default limit
_QUEUE_SECONDS = 10  # between two calls of squeue


class Slurm:
    def __init__(self, config: SlurmLauncher, planned: list[Request], folder: Path) -> None:
        self._submitit: Any = require("submitit", "slurm")
        if config.cluster == "slurm" and not shutil.which("sbatch"):
            raise UserError(
                "launcher=slurm needs sbatch, which is not on the PATH. Run it on the cluster's login node."
            )
        self._config, self._folder = config, folder.absolute() / ".slurm"
        self._waiting: dict[Any, Future[str | None]] = {}
        self._closing = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def launch(self, jobs: list[Job], batch: int) -> list[Future[str | None]]:
        config = self._config
        executor = self._submitit.AutoExecutor(self._folder, cluster=config.cluster)
        optional = {"slurm_partition": config.partition, "mem_gb": config.memory_gb, "gpus_per_node": config.gpus}
        executor.update_parameters(
            name="kgx",
            timeout_min=config.minutes,
            cpus_per_task=config.cpus,
            slurm_array_parallelism=config.parallel,
            slurm_additional_parameters=config.sbatch,
            **{key: value for key, value in optional.items() if value},
        )

        class Trial(self._submitit.helpers.Checkpointable):  # type: ignore[name-defined]
            """submitit queues a `Checkpointable` again when it is pre-empted or out of time."""

            __call__ = staticmethod(run_job)

        jobs = [job.placed(config.cpus) for job in jobs]
        futures: list[Future[str | None]] = []
        for start in range(0, len(jobs), _ARRAY_SIZE):
            try:
                submitted = executor.map_array(Trial(), jobs[start : start + _ARRAY_SIZE])
            except self._submitit.core.utils.FailedJobError as error:
                raise UserError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from error
            for job in submitted:
                futures.append(self._waiting.setdefault(job, Future()))
        if not self._watcher.is_alive():
            self._watcher.start()
        return futures

    def _watch(self) -> None:
        """A job is over when its result is there, or when it has been out of the queue for two checks running."""
        missing: set[Any] = set()
        checked = time.monotonic()
        while not self._closing.wait(0.5):
            jobs, lost = list(self._waiting), set()
            if time.monotonic() - checked > _QUEUE_SECONDS:
                gone, checked = self._out_of_queue(jobs), time.monotonic()
                lost, missing = gone & missing, gone
            for job in jobs:
                if job.paths.result_pickle.exists():
                    try:
                        self._waiting[job].set_result(job.result())
                    except Exception as error:
                        self._waiting[job].set_exception(error)
                    del self._waiting[job]
                elif job in lost:
                    reason = f"Slurm job {job.job_id} was killed, cancelled or out of memory. See {job.paths.stderr}."
                    self._waiting.pop(job).set_result(reason)

    def _out_of_queue(self, jobs: list[Any]) -> set[Any]:
        if self._config.cluster == "local":
            return {job for job in jobs if job.done()}
        # submitit asks sacct, at intervals that grow to minutes, and hears nothing on a cluster without accounting.
        command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
        try:
            queued = set(subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.split())
        except OSError, subprocess.SubprocessError:
            logging.getLogger(__name__).warning("squeue does not answer, so a killed job cannot be noticed for now.")
            return set()
        return {job for job in jobs if job.job_id not in queued}

    def explain(self, error: BaseException) -> str:
        lines = [line for line in str(error).splitlines() if "Error" in line]
        return f"The Slurm job failed: {lines[-1] if lines else type(error).__name__}"

    def close(self) -> None:
        self._closing.set()
        if self._watcher.is_alive():
            self._watcher.join()
        if self._config.cluster == "local":
            for job in self._waiting:
                job.cancel(check=False)
        elif self._waiting:  # whole arrays at once, or each cancelled job would make room for the next
            subprocess.run(["scancel", *{job.job_id.partition("_")[0] for job in self._waiting}], capture_output=True)
