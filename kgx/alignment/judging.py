"""Scoring matches against held-out links, and choosing where to abstain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgx.alignment.matching import Matches, highest, sinkhorn
from kgx.evaluation.metrics import Metrics, retrieval

_LEVELS = 0.01, 0.03, 0.1, 0.2, 0.35, 0.5  # quantiles of the true pairs' logits, at which staying unmatched may lie


class Abstention(NamedTuple):
    level: float  # see `sinkhorn`
    threshold: float  # the least confidence of a link


class Trial(NamedTuple):
    """Matches to be judged."""

    matches: Matches
    truth: np.ndarray  # each source's target, or −1
    judged: np.ndarray  # the mask of the sources whose answer is known, be it none

    @classmethod
    def of(cls, matches: Matches, links: np.ndarray, sources: int) -> Trial:
        truth = np.full(sources, -1)
        truth[links[:, 0]] = links[:, 1]
        return cls(matches, truth, truth >= 0)

    @property
    def is_true(self) -> np.ndarray:
        return self.truth[self.matches.sources] == self.matches.targets

    def ranking(self, chances: np.ndarray, hits: Sequence[int]) -> Metrics:
        """Ties get their mean rank. A true target that is not among the source's candidates has none, and scores 0."""
        sources, true = self.matches.sources, np.full(len(self.truth), np.nan)
        true[sources[self.is_true]] = chances[self.is_true]
        halves = 2 - (chances <= true[sources]) - 1 * (chances < true[sources])
        ranks = np.where(np.isnan(true), np.inf, (np.bincount(sources, halves, len(true)) + 1) / 2)[self.truth >= 0]
        return {f"hits@{n}": float((ranks <= n).mean()) for n in hits} | {"mrr": float((1 / ranks).mean())}

    def proposals(self, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The confidence of each link that a judged source would get, and whether it is right."""
        chosen = self.matches.is_best(chances, mutually=True) & self.judged[self.matches.sources]
        return chances[chosen], self.is_true[chosen]

    def decisions(self, chances: np.ndarray, threshold: float) -> Metrics:
        confidences, is_right = self.proposals(chances)
        given, wanted = int((confidences >= threshold).sum()), int((self.truth >= 0).sum())
        return retrieval(int(is_right[confidences >= threshold].sum()), given, wanted)

    def abstention(self, rounds: int) -> Abstention:
        """The level at which confidences are nearest the truth, and then the threshold with the best F1."""
        matches, is_true = self.matches, self.is_true
        if not is_true.any():
            return Abstention(float(matches.logits.max(initial=0)), 0.5)
        judged = self.judged[matches.sources]
        rivals = highest(matches.sources, matches.logits)[np.unique(matches.sources[judged])]
        levels = np.unique([*np.quantile(matches.logits[is_true], _LEVELS), *np.quantile(rivals, _LEVELS[:4])])
        level = min(levels, key=lambda at: np.square(sinkhorn(matches, rounds, at) - is_true)[judged].sum())
        confidences, is_right = self.proposals(sinkhorn(matches, rounds, level))
        order = np.argsort(-confidences)
        f1 = np.cumsum(is_right[order]) / (np.arange(1, len(order) + 1) + (self.truth >= 0).sum())
        if not f1.any():
            return Abstention(float(level), 0.5)
        # Any threshold between two confidences does as well, so it is the one nearest to even odds.
        lowest_kept, highest_left = np.append(confidences[order], 0)[f1.argmax() :][:2]
        return Abstention(float(level), float(min(max(0.5, np.nextafter(highest_left, 1)), lowest_kept)))
