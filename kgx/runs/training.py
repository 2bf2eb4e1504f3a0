"""Carrying a run from wherever it stands to its `metrics.json`."""

import logging
import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from kgx import tasks
from kgx.data.findings import findings, warnings_about
from kgx.data.sources import Data
from kgx.errors import DivergedError, UserError
from kgx.runs import folder as files
from kgx.runs import observers
from kgx.runs.distributed import enlist
from kgx.runs.folder import RunFolder
from kgx.runs.identity import differences
from kgx.runs.request import Request
from kgx.runs.stored import Run
from kgx.runs.teachers import build_pool
from kgx.runs.tensors import load_checkpoint, save_tensors
from kgx.runs.warm import earlier_run, warm_start
from kgx.tasks.base import Task
from kgx.tasks.confidence import Confidence
from kgx.tasks.devices import check_memory, hardware, pick_device, working_on
from kgx.tasks.embedding import EmbeddingTask
from kgx.training.loop import Observer, Progress
from kgx.version import VERSION

log = logging.getLogger(__name__)


def train(
    request: Request,
    data: Data,
    *,
    load_seconds: float = 0.0,
    observer: Observer | None = None,
    sweep: Path | None = None,
) -> Run:
    """Start the run, continue it from its checkpoint, or return it as it is if it has finished.

    If another process is at work in the folder, a trial of a `sweep` waits for it, and a single run is refused.
    """
    folder, device = request.folder, pick_device(request.config.device)
    if not folder.finished:
        check_memory(tasks.find(request.config.task).memory(request.config, data), device)
        with _locked(folder, wait=sweep is not None):
            if not folder.finished:
                _claim(request)
                with _logged(folder), working_on(device, request.config.threads):
                    _execute(request, data, device, load_seconds, observer, (sweep or folder.path) / files.TEACHERS)
                return Run(folder.path, trust=True)
    _require_same(request, "a finished run, which is never overwritten")
    log.info("%s has finished already. These are its results.", folder.path)
    return Run(folder.path, trust=True)


@contextmanager
def _locked(folder: RunFolder, wait: bool) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / files.LOCK, timeout=-1 if wait else 0))
        except Timeout:
            raise UserError(
                f"Another command is training in {folder.path}. Wait for it, or set another out=."
            ) from None
        except OSError as error:
            raise UserError(f"Cannot write to {folder.path}: {error.strerror}. Set another out=.") from error
        yield


def _require_same(request: Request, holds: str) -> None:
    folder = request.folder
    if changed := differences(folder.read_config(), request.config):
        raise UserError(f"{folder.path} holds {holds}. It differs in {', '.join(changed[:3])}. Set another out=.")


def _claim(request: Request) -> None:
    """Refuse a folder in which something would be lost."""
    folder = request.folder
    if not folder.started:
        if (folder / files.TABLES_MARK).exists():
            raise UserError(f"{folder.path} holds a sweep or a report. Give the run a folder of its own with out=.")
        for name in files.OWN_FILES:
            if (folder / name).exists() and not (folder / files.RUN_MARK).exists():
                raise UserError(f"{folder.path} is not a run, and its {name} would be overwritten. Set another out=.")
    elif any((folder / name).exists() for name in (files.CHECKPOINT, files.REFIT_CHECKPOINT, files.WEIGHTS)):
        _require_same(request, "an unfinished run")
    for leftover in (folder / files.FAILURE, *folder.path.glob(".*.partial")):
        leftover.unlink(missing_ok=True)
    folder.write_request(*request)


@contextmanager
def _logged(folder: RunFolder) -> Iterator[None]:
    handler = logging.FileHandler(folder / files.LOG, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.getLogger("kgx")
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    try:
        yield
    except Exception:
        log.debug("The run failed.", exc_info=True)
        raise
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        handler.close()
        (folder / files.PROGRESS).unlink(missing_ok=True)


def _execute(
    request: Request, data: Data, device: torch.device, load_seconds: float, observer: Observer | None, shelf: Path
) -> None:
    config, folder = request.config, request.folder
    started, seconds = time.perf_counter(), {}
    folder.write_data(data)
    kind = tasks.find(config.task)
    kind.rehearse(config, device)
    task = kind(config, data, device)
    log.info("Training %s on %s, on %s, in %s", config.model.name, config.dataset.label, device, folder.path)
    # Every trial of a sweep would find the same, and tell only its log.
    if shelf.parent == folder.path and config.evaluator.name != "cells" and not config.dataset.is_synthetic:
        for warning in warnings_about(findings(data)):
            log.info("%s", warning)
    if isinstance(task, Confidence) and task.settings.train.semi_supervised:
        began = time.perf_counter()
        task.pool = build_pool(task, shelf)
        seconds["teachers"] = time.perf_counter() - began
    progress, ready = _fit(task, folder, files.CHECKPOINT, observer)
    folder.write_history(progress.history)

    valid = task.evaluate("valid")
    testing = time.perf_counter()
    test = task.evaluate("test")
    loading = load_seconds + ready - started - seconds.get("teachers", 0)
    seconds = {"load": loading, "train": progress.seconds, "eval": time.perf_counter() - testing} | seconds
    protocol = task.protocol()
    if getattr(config.train, "refit", False):
        log.info("The figures are measured. Training again, on all the data.")
        validated, task = task, kind.on_all_data(config, data, device, progress.best_step / progress.steps)
        task.inherit(validated)
        del validated  # and its weights
        seconds["refit"] = _fit(task, folder, files.REFIT_CHECKPOINT, observer)[0].seconds
    save_tensors(folder / files.WEIGHTS, task.weights())
    metrics: dict[str, Any] = {
        "format_version": files.FORMAT_VERSION,
        "valid": valid.metrics,
        "test": test.metrics,
        "protocol": protocol,
        "seconds": seconds,
        "steps": progress.step,
        "best_step": progress.best_step,
        "data_sha256": data.digest,
        "hardware": hardware(device),
        "versions": {"kgx": VERSION, "python": platform.python_version()}
        | {name: version(name) for name in ("torch", "numba", "numpy")},
        **task.details(),
        "baselines": {name: {"valid": valid.baselines[name], "test": test.baselines[name]} for name in test.baselines},
        "breakdown": {"valid": valid.breakdown, "test": test.breakdown},
    }
    folder.write_json(files.METRICS, metrics)
    for name in files.CHECKPOINT, files.REFIT_CHECKPOINT:
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / files.TEACHERS, ignore_errors=True)
    log.debug("Finished: valid %s, test %s", valid.metrics, test.metrics)


def _fit(task: Task, folder: RunFolder, checkpoint: str, observer: Observer | None) -> tuple[Progress, float]:
    """The finished training's progress, and the time at which it took its first step."""
    config, trainer, is_first = task.config, task.trainer(), checkpoint == files.CHECKPOINT
    if (folder / checkpoint).exists():
        load_checkpoint(trainer, folder / checkpoint)
        log.info("Continuing from step %d of %d", trainer.progress.step, trainer.progress.steps)
    elif isinstance(task, EmbeddingTask) and (earlier := earlier_run(config)):
        warm_start(task, earlier)
    enlist(task, trainer)
    with ExitStack() as stack:
        watchers = [
            observers.checkpoints(folder, checkpoint, trainer, config.train.checkpoint_seconds),
            observers.progress_file(folder, trainer.progress, f"{platform.node()} {task.device}"),
            *([stack.enter_context(observers.tensorboard(folder))] if config.train.tensorboard and is_first else []),
            *([observer] if observer else []),
        ]
        ready = time.perf_counter()
        try:
            progress = trainer.fit(watchers)
        except DivergedError:
            (folder / checkpoint).unlink(missing_ok=True)  # it leads only here, and would block other settings
            raise
    task.finish()
    if progress.step < progress.steps:
        log.info("Stopped early: validation was best at step %d of %d", progress.best_step, progress.steps)
    return progress, ready
