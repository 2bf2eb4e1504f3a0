"""UKGE (Chen et al., 2019)."""

from kgx.models.distmult import DistMult


class UKGE(DistMult):
    """DistMult's score, which the confidence head maps to [0, 1]: `model.head` is `rect` or `logi`."""
