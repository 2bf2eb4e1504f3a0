"""Predictions from a model's samples, and how well its chains have mixed."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgx.clustering.models.base import Relational
from kgx.data.dataset import Arrays
from kgx.kernels.queries import Queries


@dataclass
class Posterior:
    model: Relational
    samples: list[Arrays]  # a chain at a time

    def draws(self, triples: Tensor) -> Tensor:
        """[samples, n]."""
        return torch.stack([self.model.predict(sample, triples) for sample in self.samples])

    def score_triples(self, triples: Tensor) -> Tensor:
        return sum(self.model.predict(sample, triples) for sample in self.samples) / len(self.samples)  # type: ignore[return-value]

    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        """For queries that all ask for the same end."""
        asked = queries.anchors, queries.relations, queries.tails > 0
        return sum(self.model.predict_all(sample, *asked) for sample in self.samples) / len(self.samples)  # type: ignore[return-value]

    def diagnostics(self, triples: Tensor, chains: int) -> dict[str, float]:
        """Rank-normalised R-hat and bulk effective sample size of predictions, which no relabelling moves."""
        from arviz_stats.base import array_stats

        draws = self.draws(triples).T.cpu().double().numpy().reshape(len(triples), chains, -1)
        draws = draws[draws.std((1, 2)) > 0]
        if draws.shape[2] < 4 or len(draws) == 0:
            return {}
        sizes = array_stats.ess(draws)
        figures = {"ess_min": sizes.min(), "ess_median": np.median(sizes)}
        if chains > 1:
            figures |= {"rhat_max": (ratios := array_stats.rhat(draws)).max(), "rhat_median": np.median(ratios)}
        return {name: float(value) for name, value in figures.items() if np.isfinite(value)}
