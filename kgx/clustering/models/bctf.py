"""Bayesian Clustered Tensor Factorization (Sutskever, Salakhutdinov and Tenenbaum, 2009)."""

import warnings

import numpy as np
from pydantic import NonNegativeInt, PositiveInt
from scipy.cluster.vq import kmeans2

from kgx.clustering import partitions
from kgx.clustering.conditionals import Prior
from kgx.clustering.factorised import Factorised
from kgx.clustering.likelihoods import LEFT, MATRICES, RIGHT, Factors
from kgx.clustering.models.base import Domain
from kgx.data.dataset import Arrays

NOISE_PRIOR = 1.0, 1.0  # the shape and the rate of the Gamma prior on the noise's precision
_PARTS = {"entities": (LEFT, RIGHT), "heads": (LEFT,), "tails": (RIGHT,), "relations": (MATRICES,)}
_START_ROUNDS, _START_PENALTIES = 10, (10.0, 3.0, 1.0, 0.1)
_LEAST_FIT = 0.05  # the variance of a start's predictions, as a share of the values'
_MOST_FIRST_CLUSTERS, _START_MERGES = 30, 10


class BCTF(Factorised):
    """Entities' vectors and relations' matrices are drawn from clusters, each with its own mean and diagonal variance.

    A sweep draws the partitions, by collapsed Gibbs and `split_merges` proposals; the hyper-parameters; the clusters'
    parameters; the noise; and then each set of factors, from its Gaussian conditional.
    """

    is_clustered = True

    def __init__(self, domain: Domain, dim: PositiveInt = 20, split_merges: NonNegativeInt = 5) -> None:
        super().__init__(domain, dim)
        self.split_merges = split_merges

    def start(self, chain: int, rng: np.random.Generator) -> Arrays:
        """From the MAP estimate, with more clusters than are likely: Gibbs merges far more readily than it splits."""
        state = self.arrays(self._map_estimate(rng))
        for family in self.domain.families:
            values = self._members(state, family)
            count = min(int(2 * len(values) ** 0.5), len(values) - 1, _MOST_FIRST_CLUSTERS) * self.is_clustered
            with warnings.catch_warnings(action="ignore"):  # of clusters that are left empty
                is_varied = count > 1 and len(np.unique(values, axis=0)) > count
                labels = kmeans2(values, count, minit="++", rng=rng)[1] if is_varied else np.zeros(len(values))
            state[f"labels.{family}"] = labels.astype(np.int64)
            state[f"hypers.{family}"] = np.array([2.0, values.var() + 1e-3, 1.0, 1.0])
            # Once factors are drawn, each cluster drifts apart where the data say nothing, and no two merge again.
            for _ in range(_START_MERGES):
                self._cluster(state, family, rng)
        return state

    def sweep(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        state, factors = dict(state), self.factors(state)
        priors = {}
        for family, members in self.domain.families.items():
            means, precisions = self._cluster(state, family, rng)
            for which, *prior in zip(
                _PARTS[family], *(np.hsplit(p, len(_PARTS[family])) for p in (means, precisions)), strict=True
            ):
                groups = np.zeros(len(factors[which]), np.int64)  # one outside the family is in no cell at this end
                groups[members] = state[f"labels.{family}"]
                priors[which] = Prior(*map(self.tensor, (*prior, groups)))

        errors = (self.values - self.likelihood.fit(factors)).square().sum().item()
        noise = 1 / rng.gamma(NOISE_PRIOR[0] + len(self.values) / 2, 1 / (NOISE_PRIOR[1] + errors / 2))
        self.likelihood.blur(lambda count: self.tensor(rng.normal(0, noise**0.5, count)))
        for which in LEFT, RIGHT, MATRICES:
            evidence = self.likelihood.evidence(factors, which)
            drawn = evidence.draw(noise, priors[which], lambda shape: self.tensor(rng.standard_normal(shape)))
            factors = factors.replacing(which, drawn)
        return state | self.arrays(factors) | {"noise": np.array([noise])}

    def _map_estimate(self, rng: np.random.Generator) -> Factors:
        """Under the strongest penalty that leaves a fit. On few cells a strong one gives zeros, which trap a chain."""
        for penalty in _START_PENALTIES:
            factors = self.random_factors(rng)
            for _ in range(_START_ROUNDS):
                self.likelihood.fit(factors)
                factors = self.descend(factors, penalty)
            if self.likelihood.fit(factors).var() > _LEAST_FIT:
                break
        return factors

    def _members(self, state: Arrays, family: str) -> np.ndarray:
        return np.hstack([state[Factors._fields[which]][self.domain.families[family]] for which in _PARTS[family]])

    def _cluster(self, state: Arrays, family: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw the family's partition and hyper-parameters into the state, and then its clusters' parameters."""
        values, seeds = self._members(state, family), rng.integers(2**32, size=3).tolist()
        labels, hypers = state[f"labels.{family}"].copy(), state[f"hypers.{family}"].copy()
        partitions.draw_hypers(values, labels, hypers, self.is_clustered, seeds[0])
        if self.is_clustered:
            partitions.gibbs(values, labels, hypers, seeds[1])
            partitions.split_merge(values, labels, hypers, self.split_merges, seeds[2])
        labels = np.unique(labels, return_inverse=True)[1]
        state[f"labels.{family}"], state[f"hypers.{family}"] = labels, hypers
        return partitions.draw_clusters(values, labels, hypers, rng)
