"""TransD in mirror space, as Ge, Fan and Yu propose."""

from kgx.kernels.projections import dynamically_mapped
from kgx.models.mtranse import Mirrored
from kgx.models.transd import TransD


class MTransD(Mirrored, TransD):
    """h⊥ + r lies near some periodic image of t⊥."""

    measure = staticmethod(dynamically_mapped)
