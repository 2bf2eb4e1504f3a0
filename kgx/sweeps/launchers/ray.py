"""Trials as tasks on a Ray cluster. Ray reuses its worker processes, so they stay warm."""

import logging
import os
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from kgx.config.sweep import RayLauncher
from kgx.errors import UserError, require
from kgx.runs.request import Request
from kgx.sweeps.job import Job, run_job


class Ray:
    def __init__(self, config: RayLauncher, planned: list[Request], folder: Path) -> None:
        self._ray: Any = require("ray", "ray")
        self._config, self._on_cpu = config, all(request.config.device == "cpu" for request in planned)
        self._task: Any = None
        self._connected_here = False
        self._tasks: list[Any] = []

    def launch(self, jobs: list[Job], batch: int) -> list[Future[str | None]]:
        self._task = self._task or self._connect()
        tasks = [self._task.remote(job.placed(self._config.cpus)) for job in jobs]
        self._tasks += tasks
        return [task.future() for task in tasks]

    def _connect(self) -> Any:
        ray, config = self._ray, self._config
        if not ray.is_initialized():
            os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
            try:
                ray.init(config.address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError) as error:
                raise UserError(
                    f"Cannot reach Ray at {config.address}. Check launcher.address and `ray status`."
                ) from error
            self._connected_here = True
        has_gpus = "GPU" in ray.cluster_resources() and not self._on_cpu
        gpus = int(has_gpus) if config.gpus == "auto" else config.gpus
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        if not any(node.get("CPU", 0) >= config.cpus and node.get("GPU", 0) >= gpus for node in nodes):
            logging.getLogger(__name__).warning(
                "No Ray node has %d CPUs and %g GPUs yet. Waiting for one.", config.cpus, gpus
            )
        # Without max_calls=0, Ray would start a new process for each task that uses a GPU.
        return ray.remote(num_cpus=config.cpus, num_gpus=gpus, max_retries=config.retries, max_calls=0)(run_job)

    def explain(self, error: BaseException) -> str:
        cause = getattr(error, "cause", error)
        return f"Ray lost the trial ({type(cause).__name__}): {(str(cause).strip().splitlines() or [''])[0]}"

    def close(self) -> None:
        for task in self._ray.wait(self._tasks, num_returns=len(self._tasks), timeout=0)[1] if self._tasks else ():
            self._ray.cancel(task, force=True)
        if self._connected_here:
            self._ray.shutdown()
