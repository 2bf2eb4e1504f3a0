"""Running a model's chains, and choosing which of their states to keep."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kgx.clustering.models.base import Relational
from kgx.data.dataset import Arrays, section
from kgx.data.observations import Cells
from kgx.training.batches import seed_for

_MEASURED_EVERY = 20  # sweeps


@dataclass
class Chains:
    """Chains spend the first half of their sweeps without the validation cells, and the second half with them.

    The state holds `chain.N.*`, the kept `sample.N.*`, and the summed predictions of the validation cells.
    """

    model: Relational
    halves: tuple[Cells, Cells]  # what each half of the sweeps observes
    valid: Cells
    error: Callable[[np.ndarray], float]  # of predictions for those
    count: int
    sweeps: int
    samples: int  # the most that a chain keeps
    seed: int
    _observed: Cells | None = None

    def advance(self, state: Arrays, step: int) -> None:
        half = self.sweeps // 2
        is_first, length = step < half, half if step < half else self.sweeps - half
        if self._observed is not (cells := self.halves[not is_first]):
            self.model.observe(cells)
            self._observed = cells
        # The first half discards half of its sweeps, and the second, which starts warm, a fifth.
        left = (half if is_first else self.sweeps) - 1 - step
        usable = math.ceil(length * (0.5 if is_first else 0.8)) if self.model.is_sampled else 1
        is_kept = left < usable and left % math.ceil(usable / self.samples) == 0
        for chain in range(self.count) if is_first or self.model.is_sampled else state["best"].tolist():
            rng = np.random.default_rng(seed_for(self.seed, 1, chain, step))
            current = self.model.sweep(section(state, f"chain.{chain}") or self.model.start(chain, rng), rng)
            state |= {f"chain.{chain}.{key}": array for key, array in current.items()}
            if is_kept and not is_first:
                state |= {f"sample.{chain}.{step}.{key}": array for key, array in self.model.sample(current).items()}
            elif is_kept:
                self._tally(state, chain, self.model.sample(current))
        if step + 1 == half:
            self._close_validation(state)

    def validated(self, state: Arrays, step: int) -> np.ndarray | None:
        """The predictions of the validation cells so far, at the steps whose history shows them."""
        if step + 1 == self.sweeps // 2:
            return state["valid"][0]
        return (
            state["sums"].sum(0) / state["tallied"].sum() if "sums" in state and step % _MEASURED_EVERY == 0 else None
        )

    def _tally(self, state: Arrays, chain: int, sample: Arrays) -> None:
        predicted = self.model.predict(sample, self.model.tensor(self.valid.triples)).cpu().numpy()
        state.setdefault("sums", np.zeros((self.count, len(predicted))))[chain] += predicted
        state.setdefault("tallied", np.zeros(self.count))[chain] += 1

    def _close_validation(self, state: Arrays) -> None:
        means = state.pop("sums") / state.pop("tallied")[:, None]
        state["best"] = np.array([np.argmin([self.error(mean) for mean in means])])
        chosen = means.mean(0, keepdims=True) if self.model.is_sampled else means[state["best"]]
        state["valid"] = chosen.astype(np.float32)


def samples_in(state: Arrays) -> list[Arrays]:
    """The kept samples, in order of chain and step."""
    samples: dict[tuple[int, int], Arrays] = {}
    for key, array in section(state, "sample").items():
        chain, step, name = key.split(".", 2)
        samples.setdefault((int(chain), int(step)), {})[name] = array
    return [samples[place] for place in sorted(samples)]
