"""Bayesian tensor factorization."""

from pydantic import PositiveInt

from kgx.clustering.models.base import Domain
from kgx.clustering.models.bctf import BCTF
from kgx.data.dataset import Arrays


class BTF(BCTF):
    """BCTF with one cluster of entities and one of relations."""

    is_clustered = False

    def __init__(self, domain: Domain, dim: PositiveInt = 20) -> None:
        super().__init__(domain, dim)

    def sample(self, state: Arrays) -> Arrays:
        return {key: array for key, array in super().sample(state).items() if not key.startswith("labels.")}
