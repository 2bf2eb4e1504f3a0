"""The default for alignment."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack

from kgx.alignment import neighbourhoods
from kgx.alignment.matching import Matches, highest, sinkhorn
from kgx.alignment.matrices import above, counted, scale_rows
from kgx.alignment.models.base import Aligner, Problem, Setting
from kgx.alignment.neighbourhoods import Channel, Neighbourhoods
from kgx.data.dataset import Arrays
from kgx.kernels.sparse import best_products

_HELD_SHARE, _MOST_HELD = 0.2, 1000  # of the seeds, which weigh the evidence before they join the others
_LAST_ROUNDS = 2  # in which those have joined; a refit takes as many
_FAINT = 0.03  # a belief below this is dropped
_PRIOR_STRENGTH = 0.05
_UNMATCHED_QUANTILE = 0.1  # of the held seeds' logits: a pair below it is more likely wrong than right


class SoftMatch(Aligner):
    """Beliefs about which entities are the same, and the evidence for each pair, improve each other in turn.

    A round finds each entity's `top` candidates, by text and by neighbours that are believed to match. It weighs all
    their similarities so as to best pick out some held-back seeds, and Sinkhorn turns the sums into beliefs. Beliefs
    stay soft, so an early mistake can be undone. Everything is sparse, and all but Sinkhorn is on the CPU.
    """

    def __init__(
        self, setting: Setting, top: Annotated[int, Field(ge=2, le=10_000)] = 60, sinkhorn_rounds: PositiveInt = 20
    ) -> None:
        super().__init__(setting)
        self.top, self.sinkhorn_rounds = top, sinkhorn_rounds
        self.shape = len(setting.sides[0].entities), len(setting.sides[1].entities)

    def rounds(self, refitting: bool) -> int:
        total = max(2, 1 + self.setting.schedule.iterations)  # one weighs the evidence, and one has all the seeds
        return min(total, _LAST_ROUNDS) if refitting else total

    def advance(self, state: Arrays, problem: Problem, number: int, refitting: bool) -> Arrays:
        is_weighing = not refitting and number < max(1, self.rounds(False) - _LAST_ROUNDS)
        order = np.random.default_rng(self.setting.seed).permutation(problem.seeds)
        held, seeds = np.split(order, [min(int(_HELD_SHARE * len(order)), _MOST_HELD) * is_weighing])
        free = [~_mask(size, ends) for size, ends in zip(self.shape, seeds.T, strict=True)]
        asked = [_mask(len(mask), ends) | mask for mask, ends in zip(problem[1:3], held.T, strict=True)]
        beliefs = self._beliefs(state if self.setting.schedule.iterations else {}, free)
        same = beliefs + counted(seeds[:, 0], seeds[:, 1], self.shape)

        structure = neighbourhoods.compare(*self._graphs, same)
        sources, targets = self._candidates(structure, beliefs, free, asked)
        evidence, prior = self._evidence(structure, same, sources, targets)
        weights, level = state.get("weights", prior), state.get("level", np.array([prior[0] / 2]))
        truth = np.full(self.shape[0], -1)
        truth[held[:, 0]] = held[:, 1]
        if (is_true := truth[sources] == targets).any():
            rows = np.isin(sources, sources[is_true])
            weights = _weigh(evidence[:, rows], sources[rows], is_true[rows], prior)
            level = np.quantile(weights @ evidence[:, is_true], [_UNMATCHED_QUANTILE])
        matches = Matches(sources, targets, weights.astype(np.float32) @ evidence)

        certain = None if problem.is_open else (asked[0], asked[1])
        # The root keeps a doubtful pair in play, and the mean with the last round stops beliefs from swinging.
        latest = np.sqrt(sinkhorn(matches, self.sinkhorn_rounds, level[0], certain, self.setting.device))
        kept = latest > _FAINT
        latest = counted(sources[kept], targets[kept], self.shape, latest[kept])
        beliefs = above((latest + beliefs) / 2, _FAINT / 2).tocoo() if beliefs.nnz else latest.tocoo()
        state = {"weights": weights, "level": level, "pairs": np.stack(beliefs.coords), "beliefs": beliefs.data}
        return state | matches.among(problem.sources, problem.targets)._asdict()

    def _beliefs(self, state: Arrays, free: list[np.ndarray]) -> csr_array:
        sources, targets = state.get("pairs", np.zeros((2, 0), np.int64))
        kept = free[0][sources] & free[1][targets]
        return counted(sources[kept], targets[kept], self.shape, state.get("beliefs", np.zeros(0))[kept])

    def _candidates(
        self, structure: tuple[Channel, ...], beliefs: csr_array, free: list[np.ndarray], asked: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of entities that are both asked about, or both not: the latter only pass beliefs on."""
        left = hstack([structure[0].sources, structure[1].sources / 2], "csr")
        right = hstack([structure[0].targets, structure[1].targets], "csr")
        # An entity that is believed to be taken makes way, in others' lists, for one that is not.
        unclaimed = [1 - beliefs.max(axis).toarray() ** 2 / 2 for axis in (1, 0)]
        others = [is_free & ~is_asked for is_free, is_asked in zip(free, asked, strict=True)]
        found = [
            *self._text_candidates,
            best_products(_only(left, asked[0]), scale_rows(right, asked[1] * unclaimed[1]), self.top),
            best_products(_only(right, asked[1]), scale_rows(left, asked[0] * unclaimed[0]), self.top // 2)[::-1],
            best_products(_only(left, others[0]), _only(right, others[1]), self.top // 6 + 1),
        ]
        codes = np.sort(np.concatenate([sources.astype(np.int64) << 32 | targets for sources, targets in found]))
        codes = codes[np.diff(codes, prepend=-1) > 0]
        sources, targets = (codes >> 32).astype(np.int32), codes.astype(np.int32)
        kept = free[0][sources] & free[1][targets] & (asked[0][sources] == asked[1][targets])
        return sources[kept], targets[kept]

    def _evidence(
        self, structure: tuple[Channel, ...], same: csr_array, sources: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """[kinds, pairs], and the weight that each kind has until seeds say otherwise."""
        slots, neighbours, relations = (channel.of(sources, targets) for channel in structure)
        kinds = [(np.sqrt(slots), 12.0), (np.sqrt(neighbours), 8.0), (slots, 0.0), (neighbours, 0.0), (relations, 1.0)]
        if self.literals.has_attributes:
            kinds.append((neighbourhoods.compare_kinds(*self._attribute_kinds, same).of(sources, targets), 1.0))
        for channel in self._text.values():
            cosines = channel.of(sources, targets)
            kinds += [(cosines, 4.0), (cosines**2, 2.0)]
        return np.stack([values for values, _ in kinds]), np.array([weight for _, weight in kinds])

    @cached_property
    def _graphs(self) -> tuple[Neighbourhoods, Neighbourhoods]:
        return Neighbourhoods(self.setting.sides[0]), Neighbourhoods(self.setting.sides[1])

    @cached_property
    def _text(self) -> dict[str, Channel]:
        return self.literals.channels()

    @cached_property
    def _attribute_kinds(self) -> tuple[csr_array, csr_array]:
        return self.literals.kinds()

    @cached_property
    def _text_candidates(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [best_products(*channel, self.top // 4 + 1) for channel in self._text.values()]


def _mask(size: int, ids: np.ndarray) -> np.ndarray:
    return np.bincount(ids, minlength=size) > 0


def _only(matrix: csr_array, rows: np.ndarray) -> csr_array:
    return above(scale_rows(matrix, rows), 0)


def _weigh(evidence: np.ndarray, sources: np.ndarray, is_true: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The weights under which each source's true target is likeliest among its candidates."""
    evidence, group = evidence.astype(np.float64), np.unique(sources, return_inverse=True)[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.einsum("k,kn->n", weights, evidence)  # too small a product to wake a second pool of threads for
        logits -= highest(group, logits)[group]
        totals = np.bincount(group, odds := np.exp(logits))
        value = np.log(totals).sum() - logits[is_true].sum() + _PRIOR_STRENGTH * np.square(weights - prior).sum()
        slope = np.einsum("kn,n->k", evidence, odds / totals[group] - is_true) + 2 * _PRIOR_STRENGTH * (weights - prior)
        return value, slope

    return minimize(loss, prior, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
