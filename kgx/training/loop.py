"""The gradient loop: steps, validation, early stopping, and snapshots from which it continues exactly."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, distributed, nn

from kgx.errors import DivergedError
from kgx.training.crew import ALONE
from kgx.training.objective import NegativeSampling
from kgx.training.optimizers import Optimizer
from kgx.training.replay import Replay
from kgx.training.schedules import Schedule

log = logging.getLogger(__name__)

_LOSS_LIMIT = 100  # times the first step's loss
_WEIGHT_LIMIT = 1e4  # periodic models keep a finite loss while their weights run away


@dataclass
class Progress:
    """Where a training stands. With the weights and the optimiser's memory, it is all that a checkpoint holds."""

    steps: int
    step: int = 0
    seconds: float = 0.0  # in optimisation alone
    first_loss: float = 0.0
    epoch_loss: float = 0.0  # summed over the steps of the unfinished epoch
    best_score: float | None = None
    best_step: int = 0
    stale: int = 0  # validations since the best
    history: list[dict[str, float]] = field(default_factory=list)


class Snapshot(NamedTuple):
    tensors: dict[str, Tensor]
    progress: dict[str, Any]


Observer = Callable[[Progress], None]


class Fitter(Protocol):
    """Whatever fits a model a step at a time, and can go on from a snapshot to the same result."""

    progress: Progress

    def fit(self, observers: Iterable[Observer] = ()) -> Progress: ...

    def snapshot(self) -> Snapshot: ...

    def restore(self, snapshot: Snapshot) -> None: ...


class Stopping(NamedTuple):
    validate: Callable[[], dict[str, float]] | None  # without it, the last weights stand
    metric: str
    higher_is_better: bool
    every: int  # epochs
    patience: int | None  # validations


class Trainer:
    """Minimises the objective, and leaves the model with the weights that did best on validation."""

    crew = ALONE

    def __init__(
        self,
        model: nn.Module,
        objective: NegativeSampling,
        optimizer: Optimizer,
        schedule: Schedule,
        steps_per_epoch: int,
        stopping: Stopping,
    ) -> None:
        self.model, self.objective, self.optimizer, self.schedule = model, objective, optimizer, schedule
        self.steps_per_epoch, self.stopping = steps_per_epoch, stopping
        self.progress = Progress(schedule.steps)
        self._best: dict[str, Tensor] = {}
        self._epoch_loss = torch.zeros((), device=next(model.parameters()).device)
        self.replay = self._new_replay()

    @property
    def finished(self) -> bool:
        return self.progress.step >= self.progress.steps or self.progress.stale == self.stopping.patience

    def fit(self, observers: Iterable[Observer] = ()) -> Progress:
        """Train to the end, calling each observer after every step."""
        progress = self.progress
        while not self.finished:
            started = time.perf_counter()
            self.step()
            ends_epoch = progress.step % self.steps_per_epoch == 0 or self.finished
            if ends_epoch:
                self._close_epoch()  # waits for the device, so its queued work is timed too
            progress.seconds += time.perf_counter() - started
            if ends_epoch and (self.finished or len(progress.history) % self.stopping.every == 0):
                self._validate()
            for observe in observers:
                observe(progress)
        if self._best and progress.best_step != progress.step:
            self.model.load_state_dict(self._best)
        self._best, self.replay = {}, None
        self.model.eval()
        return progress

    def step(self) -> None:
        """One optimiser step: sampling, forward, backward and update."""
        step = self.progress.step
        if self.schedule.restarts_at(step):
            self._remember({})
        if self.replay is None or self.crew.size > 1:
            self.descend(*self.objective.begin(step), self.schedule(step))
        else:
            self.replay(self.descend, *self.objective.begin(step), self.schedule(step))
        if step == 0:
            self.progress.first_loss = self._epoch_loss.item()
        self.progress.step += 1

    def descend(self, rows: Tensor, tails: int, lr: float | Tensor) -> None:
        """The part of a step that runs on the device."""
        loss = self.objective.of(rows, tails, self.crew)
        loss.backward()
        loss = loss.detach()
        if self.crew.size > 1:
            self.crew.sum_gradients(self.model)
            distributed.all_reduce(loss)
        self.optimizer.step(lr)
        self._epoch_loss += loss

    def snapshot(self) -> Snapshot:
        started = time.perf_counter()
        self.progress.epoch_loss = self._epoch_loss.item()
        self.progress.seconds += time.perf_counter() - started  # for the steps that the device had queued
        self._check(math.isfinite(self.progress.epoch_loss), "the loss is not finite")
        groups = {"model": self.model.state_dict(), "optimizer": self.optimizer.state(), "best": self._best}
        tensors = {f"{group}/{name}": value for group, members in groups.items() for name, value in members.items()}
        return Snapshot(tensors, asdict(self.progress))

    def restore(self, snapshot: Snapshot) -> None:
        def group(prefix: str) -> Mapping[str, Tensor]:
            return {
                key.removeprefix(prefix): value for key, value in snapshot.tensors.items() if key.startswith(prefix)
            }

        self.model.load_state_dict(group("model/"))
        self._remember({key: value.clone() for key, value in group("optimizer/").items()})
        self._best = {key: value.clone() for key, value in group("best/").items()}
        self.progress = Progress(**snapshot.progress)
        self._epoch_loss.fill_(self.progress.epoch_loss)

    def _remember(self, state: Mapping[str, Tensor]) -> None:
        self.optimizer.restore(state)
        self.replay = self._new_replay()  # the old graphs would write to the optimiser's old tensors

    def _new_replay(self) -> Replay | None:
        return Replay(self.objective.generator) if self._epoch_loss.is_cuda and self.optimizer.is_replayable else None

    def _close_epoch(self) -> None:
        progress = self.progress
        if self.crew.size > 1:
            self.crew.agree(self.model)
        loss = self._epoch_loss.item() / ((progress.step - 1) % self.steps_per_epoch + 1)
        self._epoch_loss.zero_()
        limit = _LOSS_LIMIT * max(1.0, progress.first_loss)
        self._check(loss <= limit, f"the loss went from {progress.first_loss:.3g} to {loss:.3g}")
        epoch, lr = len(progress.history) + 1, self.schedule(progress.step - 1)
        progress.history.append({"epoch": epoch, "step": progress.step, "loss": loss, "lr": lr})

    def _validate(self) -> None:
        progress, stopping = self.progress, self.stopping
        for weight in self.model.parameters():
            largest = torch.linalg.vector_norm(weight.detach(), math.inf).item()
            self._check(largest < _WEIGHT_LIMIT, f"a weight has reached {largest:.3g}")
        if stopping.validate is None:
            return
        self.model.eval()
        metrics = self.crew.tell(stopping.validate())  # so that all stop at the same step
        self.model.train()
        row, score = progress.history[-1], metrics[stopping.metric]
        row |= {"seconds": progress.seconds} | {f"valid_{name}": value for name, value in metrics.items()}
        log.debug("epoch %d: loss %.4f, validation %s %.4f", row["epoch"], row["loss"], stopping.metric, score)

        sign = 1 if stopping.higher_is_better else -1
        # Of equal scores the later wins: on a small validation set they are common, and it has had more training.
        if progress.best_score is None or sign * score >= sign * progress.best_score:
            progress.best_score, progress.best_step, progress.stale = score, progress.step, 0
            self._best.clear()
            if not self.finished:
                self._best |= {name: value.to("cpu", copy=True) for name, value in self.model.state_dict().items()}
        else:
            progress.stale += 1

    def _check(self, healthy: bool, symptom: str) -> None:
        if not healthy:
            advice = f"Lower train.lr (now {self.schedule.lr:.3g})."
            raise DivergedError(f"Training diverged by step {self.progress.step}: {symptom}. {advice}")
