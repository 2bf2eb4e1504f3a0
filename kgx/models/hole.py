"""HolE (Nickel et al., 2016)."""

import torch
from torch import Tensor
from torch.fft import irfft, rfft

from kgx.models.base import Rows
from kgx.models.distmult import DistMult


class HolE(DistMult):
    """The relation is matched with the circular correlation of the entities: the score is Σₖ rₖ Σᵢ hᵢ·tᵢ₊ₖ."""

    def tail_query(self, head: Rows, relation: Rows) -> Rows:
        return irfft(rfft(head) * rfft(relation), head.shape[1])

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return irfft(rfft(tail) * rfft(relation).conj(), tail.shape[1])

    def coordinates(self, rows: Rows) -> Tensor:
        """The spectrum, in which this model is ComplEx (Hayashi and Shimbo, 2017), at ComplEx's scale."""
        return torch.view_as_real(rfft(rows)).mT.contiguous() * (2 / rows.shape[1]) ** (1 / 3)

    def relation_query(self, head: Rows, tail: Rows) -> Rows:
        return self.head_query(tail, head)
