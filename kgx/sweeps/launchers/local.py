"""A pool of warm worker processes on this machine. One that dies takes only its own trial with it."""

import json
import os
import queue
import signal
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

import torch

from kgx.config.sweep import LocalLauncher
from kgx.errors import UserError
from kgx.runs.request import Request
from kgx.sweeps.job import Job
from kgx.tasks.devices import pick_device

_MOST_WORKERS = 8  # each holds a model; past this, spare cores become threads
_MOST_A_GPU = 4  # trials take turns on a card, so more gain only while the others load, evaluate and write
_CONTEXT_BYTES = 1.5e9  # that a process takes on a card, with its scores for a ranking


def trials_a_gpu(need: float, free: float, cores: float) -> int:
    """Each gets twice the least bytes that it would `need`, and a core."""
    return max(1, int(min(_MOST_A_GPU, cores, free / (2 * need + _CONTEXT_BYTES))))


def places(
    config: LocalLauncher, device: torch.device, gpus: int, cores: int, threads: int | None, fit: int = 1
) -> list[str]:
    """A device for each worker. `fit` is how many trials a card has room for."""
    if device.type == "cpu":
        most = max(1, cores // (threads or 1))
        if config.workers != "auto" and config.workers > most:
            advice = f"Use at most {most}, or raise OMP_NUM_THREADS if it is set."
            raise UserError(f"launcher.workers={config.workers} would oversubscribe {cores} core(s). {advice}")
        return ["cpu"] * (min(most, _MOST_WORKERS) if config.workers == "auto" else config.workers)
    cards = [f"cuda:{n}" for n in range(gpus)] if str(device) == "cuda" else [str(device)]
    workers = (
        len(cards) * (fit if config.per_gpu == "auto" else config.per_gpu)
        if config.workers == "auto"
        else config.workers
    )
    return [cards[n % len(cards)] for n in range(workers)]


class Worker:
    """A process that is started when it is first needed, and again if it has died."""

    def __init__(self, device: str) -> None:
        self.device = device
        self._process: Popen[str] | None = None
        self._lock, self._closed = threading.Lock(), False

    def run(self, job: Job) -> str | None:
        with self._lock:
            if self._closed:
                return "Interrupted."
            if self._process is None or self._process.poll() is not None:
                self._stop()
                # Workers end by being killed. Python then removes a library's semaphore for them, and need not say so.
                command = [sys.executable, "-P", "-Wignore:resource_tracker", "-m", "kgx.sweeps.launchers.worker"]
                # NumPy's BLAS would start a thread for every core, and nothing here needs it.
                environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
                self._process = Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment)
            process = self._process
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(job, default=str), file=process.stdin, flush=True)
        if not (reply := process.stdout.readline()):
            return _death(process.wait())
        if (failure := json.loads(reply)) and self.device != "cpu":
            with self._lock:
                self._stop()  # after an error, a CUDA context may fail every later call
        return failure

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _stop(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process as process:
                process.kill()
            self._process = None


def _death(status: int) -> str:
    if status >= 0:
        return f"The worker exited with status {status}."
    name = signal.Signals(-status).name
    return f"Killed by {name}{', perhaps for lack of memory' if name == 'SIGKILL' else ''}."


class Local:
    """`need` is the least memory that the largest trial takes."""

    def __init__(self, config: LocalLauncher, planned: list[Request], folder: Path, need: int) -> None:
        devices = {pick_device(name) for name in {request.config.device for request in planned}}
        if len(devices) > 1:
            raise UserError("device is not an axis. Leave it at auto, and the trials spread over every visible GPU.")
        self._cores = torch.get_num_threads()
        threads = max(request.config.threads or 1 for request in planned)
        device, gpus, fit = devices.pop(), torch.cuda.device_count(), 1
        if device.type == "cuda":
            cards = range(gpus) if device.index is None else [device.index]
            free = min(torch.cuda.mem_get_info(card)[0] for card in cards)
            fit = trials_a_gpu(need, free, self._cores / threads / len(cards))
        chosen = places(config, device, gpus, self._cores, threads, fit)
        self._workers = [Worker(device) for device in chosen]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()  # the last one back is the warmest
        for worker in reversed(self._workers):
            self._idle.put(worker)
        self._pool = ThreadPoolExecutor(len(self._workers))

    def launch(self, jobs: list[Job], batch: int) -> list[Future[str | None]]:
        # By the whole batch, not by what is left of it: a resumed trial keeps its threads, and so its last digits.
        threads = max(1, self._cores // min(batch, len(self._workers)))
        return [self._pool.submit(self._run, job, threads) for job in jobs]

    def _run(self, job: Job, threads: int) -> str | None:
        worker = self._idle.get()
        try:
            return worker.run(job.placed(threads, worker.device))
        finally:
            self._idle.put(worker)

    def explain(self, error: BaseException) -> str:
        return f"Could not run a worker: {error}"

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._pool.shutdown()
