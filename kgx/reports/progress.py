"""A training's progress: a bar on a terminal or in a notebook, and a line per validation elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress

from kgx.reports.terminal import messages, say
from kgx.training.loop import Observer, Progress


def _summary(progress: Progress, metric: str) -> str:
    loss = f"loss {progress.history[-1]['loss']:.4f}" if progress.history and "loss" in progress.history[-1] else ""
    return f"{loss}  {'' if progress.best_score is None else f'best valid {metric} {progress.best_score:.4f}'}".strip()


def _lines(metric: str) -> Observer:
    def observe(progress: Progress) -> None:
        row = progress.history[-1] if progress.history else {}
        if row.get("step") == progress.step and f"valid_{metric}" in row:
            left = progress.seconds / progress.step * (progress.steps - progress.step)
            where = f"epoch {row['epoch']}  step {progress.step}/{progress.steps}"
            say(f"{where}  {_summary(progress, metric)}  {left:.0f} s left")

    return observe


@contextmanager
def showing_progress(metric: str) -> Iterator[Observer]:
    if not (messages.is_terminal or messages.is_jupyter):
        yield _lines(metric)
        return
    bar = rich.progress.Progress(
        rich.progress.BarColumn(20),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(compact=True),
        rich.progress.TextColumn("left  {task.description}"),
        console=messages,
        transient=True,
        refresh_per_second=4,
    )

    def observe(progress: Progress) -> None:
        if not bar.task_ids:
            bar.add_task("", total=progress.steps, completed=progress.step)
        bar.update(
            bar.task_ids[0], completed=progress.step, total=progress.steps, description=_summary(progress, metric)
        )

    with bar:
        yield observe
