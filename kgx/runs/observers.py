"""What happens between the steps of a run: checkpoints, the progress file and TensorBoard."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kgx.errors import require
from kgx.runs.folder import CHECKPOINT, PROGRESS, TENSORBOARD, RunFolder
from kgx.runs.tensors import save_checkpoint
from kgx.training.loop import Fitter, Observer, Progress


def now_and_then(seconds: float, action: Observer) -> Observer:
    """Act every `seconds`, or less often if that would take more than a fortieth of the time. 0 is every step."""
    due = time.monotonic() + seconds

    def observe(progress: Progress) -> None:
        nonlocal due
        if (started := time.monotonic()) >= due:
            action(progress)
            due = time.monotonic() + (seconds and max(seconds, 40 * (time.monotonic() - started)))

    return observe


def checkpoints(folder: RunFolder, name: str, trainer: Fitter, seconds: float) -> Observer:
    def save(progress: Progress) -> None:
        save_checkpoint(trainer, folder / name)
        if name == CHECKPOINT:
            folder.write_history(progress.history)

    return now_and_then(seconds, save)


def progress_file(folder: RunFolder, first: Progress, place: str) -> Observer:
    """Keeps `progress.json` current, for a sweep to show from any machine that shares the folder."""
    started, first_step = time.monotonic(), first.step

    def write(progress: Progress) -> None:
        done = progress.step - first_step
        left = (time.monotonic() - started) / done * (progress.steps - progress.step) if done else None
        state = {"place": place, "step": progress.step, "steps": progress.steps, "best": progress.best_score}
        folder.write_json(PROGRESS, state | {"seconds_left": left})

    write(first)
    return now_and_then(1.0, write)


@contextmanager
def tensorboard(folder: RunFolder) -> Iterator[Observer]:
    """Logs each row of the history. A resumed run writes its log anew, so that no epoch appears twice."""
    shutil.rmtree(folder / TENSORBOARD, ignore_errors=True)
    writer: Any = require("torch.utils.tensorboard", "tensorboard").SummaryWriter(str(folder / TENSORBOARD))
    written = 0

    def write(progress: Progress) -> None:
        nonlocal written
        for row in progress.history[written:]:
            for name in row.keys() - {"epoch", "step"}:
                writer.add_scalar(name.replace("valid_", "valid/"), row[name], row["step"])
        written = len(progress.history)

    with writer:
        yield write
