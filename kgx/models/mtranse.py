"""The mirror-space model (Ge, Fan and Yu), not the multilingual one of the same name."""

from collections.abc import Callable
from typing import Literal

from pydantic import PositiveFloat, PositiveInt
from torch import nn

from kgx.errors import UserError
from kgx.kernels.comparisons import Comparison, mirror_distance
from kgx.models.base import Frame, Model, Rows
from kgx.models.transe import TransE


class Mirrored(Model):
    """Put before a translation model among a class's bases, it swaps that model's distance for the mirror's.

    A random pair lies dim·period/4 apart, and the automatic period makes that `spread` margins. Entities start within
    ±`init_scale` periods, and translations anywhere in the period.
    """

    measure: Callable[[Comparison], Comparison] = staticmethod(lambda distance: distance)

    def __init__(
        self,
        frame: Frame,
        dim: PositiveInt,
        period: PositiveFloat | Literal["auto"] = "auto",
        spread: PositiveFloat = 1.25,
        init_scale: PositiveFloat = 0.05,
    ) -> None:
        super().__init__(frame, dim)  # type: ignore[call-arg]  # the translation model's
        if period == "auto" and frame.margin == 0:
            raise UserError("The mirror's period follows from train.margin. Set that above 0, or set model.period.")
        self.dim, self.period = dim, 4 * spread * frame.margin / dim if period == "auto" else period
        self.bound = init_scale * self.period
        self.comparison = self.measure(mirror_distance(self.period))

    def initialise(self) -> None:
        super().initialise()
        nn.init.uniform_(self.shifts(), -self.period / 2, self.period / 2)

    def shifts(self) -> Rows:
        return self.relations.weight.detach()[:, : self.dim]


class MTransE(Mirrored, TransE):
    """Translation in mirror space: h + r lies near some periodic image of t.

    A translation by half a period is its own inverse, so symmetric relations need not collapse to zero.
    """
