"""The learning rate at each step."""

import math
from collections.abc import Callable
from dataclasses import dataclass

_DECAYS: dict[str, Callable[[float], float]] = {
    "constant": lambda done: 1.0,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "step": lambda done: 0.1,
    "restart": lambda done: 0.1,
}


@dataclass(frozen=True)
class Schedule:
    """Rises over the `warmup` share of the steps, holds, and decays once the `decay_start` share is done.

    `restart` is `step` with the optimiser's memory cleared at the drop, as in RotatE's published code.
    """

    lr: float
    steps: int
    kind: str = "constant"
    decay_start: float = 0.5
    warmup: float = 0.0

    @property
    def _turn(self) -> int:
        return round(self.decay_start * self.steps)

    def __call__(self, step: int) -> float:
        rise = min(1.0, (step + 1) / max(1.0, self.warmup * self.steps))
        fall = 1.0 if step < self._turn else _DECAYS[self.kind]((step - self._turn) / (self.steps - self._turn))
        return self.lr * rise * fall

    def restarts_at(self, step: int) -> bool:
        return self.kind == "restart" and step == self._turn
