"""Fitting that is no gradient descent: a fixed number of rounds, each of which takes some arrays to the next."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict

import torch

from kgx.data.dataset import Arrays
from kgx.training.loop import Observer, Progress, Snapshot


class Rounds:
    """`advance(state, step)` changes the state in place. `measure` then gives the round's row of the history."""

    def __init__(
        self,
        state: Arrays,
        steps: int,
        advance: Callable[[Arrays, int], None],
        measure: Callable[[Arrays, int], dict[str, float]],
        metric: str,
    ) -> None:
        self.state, self.advance, self.measure, self.metric = state, advance, measure, metric
        self.progress = Progress(steps)

    def fit(self, observers: Iterable[Observer] = ()) -> Progress:
        progress = self.progress
        while progress.step < progress.steps:
            started = time.perf_counter()
            self.advance(self.state, progress.step)
            progress.seconds += time.perf_counter() - started
            row = self.measure(self.state, progress.step)
            progress.best_step = progress.step = progress.step + 1
            progress.best_score = row.get(f"valid_{self.metric}", progress.best_score)  # the last round is what counts
            progress.history.append({"epoch": progress.step, "step": progress.step, "seconds": progress.seconds} | row)
            for observe in observers:
                observe(progress)
        return progress

    def snapshot(self) -> Snapshot:
        return Snapshot({key: torch.tensor(array) for key, array in self.state.items()}, asdict(self.progress))

    def restore(self, snapshot: Snapshot) -> None:
        self.state.clear()
        self.state |= {key: tensor.numpy().copy() for key, tensor in snapshot.tensors.items()}
        self.progress = Progress(**snapshot.progress)
