"""TransH in mirror space, as Ge, Fan and Yu propose."""

from kgx.kernels.projections import on_hyperplane
from kgx.models.mtranse import Mirrored
from kgx.models.transh import TransH


class MTransH(Mirrored, TransH):
    """h⊥ + r lies near some periodic image of t⊥."""

    measure = staticmethod(on_hyperplane)
