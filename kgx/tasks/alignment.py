"""Entity alignment: find the entities that two graphs have in common, from some known links."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgx import models
from kgx.alignment import models as aligners
from kgx.alignment.judging import Abstention, Trial
from kgx.alignment.matching import Matches, sinkhorn
from kgx.alignment.models.base import Aligner, Problem, Schedule, Setting, matches_in
from kgx.config.schema import Config
from kgx.data.dataset import Arrays, section, within
from kgx.data.graph import SPLITS
from kgx.data.pair import GraphPair
from kgx.errors import UserError
from kgx.evaluation.metrics import Metrics
from kgx.tasks.assembly import model_settings, with_model_defaults
from kgx.tasks.base import Evaluation, Row, Task
from kgx.tasks.links import Links
from kgx.tasks.questions import Question
from kgx.training.rounds import Rounds

_KNOWN = {"valid": SPLITS[:1], "test": SPLITS[:2], "rest": SPLITS}  # each fit is named for what it is to find
_KEPT = 100  # candidates of each source that a run stores


class Alignment(Task):
    """A first fit sees the training links, and is judged on validation.

    If those came from the training links, a refit on both is judged on the test. For a user's own pair a last one sees
    every link, and finds the rest.
    """

    model: Aligner

    def __init__(self, config: Config, data: GraphPair, device: torch.device) -> None:
        super().__init__(config, data, device)
        self.pair = data
        self.state: Arrays = {}  # `fitting.*`, and then the matches of each fit
        self.is_open: bool = self.settings.evaluator.is_open
        # In DBP15K only linked entities have attributes, which would tell an open run what it must not know.
        attributes = self.settings.model.attributes and not (self.is_open and data.layout == "dbp15k")
        schedule = Schedule(*(getattr(config.train, key) for key in Schedule._fields))
        setting = Setting(data.sides, self.settings.model.names, attributes, schedule, config.seed, device)
        kind = models.find(config.model.name, aligners)
        self.model = kind(setting, **model_settings(config, kind))

    @classmethod
    def settle(cls, config: Config, data: Any) -> Config:
        if not isinstance(data, GraphPair):
            raise UserError(
                f"Alignment takes a folder with two graphs and their links, and {config.dataset.name} is one graph."
            )
        return with_model_defaults(config, models.find(config.model.name, aligners))

    @classmethod
    def check_change(cls, trained: Config, asked: Config) -> None:
        if any(
            getattr(asked.evaluator, key, None) != getattr(trained.evaluator, key, None) for key in ("name", "hidden")
        ):
            raise UserError("The protocol decides what training may know. Train again to change it.")

    def trainer(self) -> Rounds:
        return Rounds(self.state, len(self._rounds), self._advance, self._measure, self.config.train.metric)

    def weights(self) -> Mapping[str, Tensor]:
        return {key: torch.tensor(array) for key, array in self.state.items()}

    def load(self, weights: Mapping[str, Tensor]) -> None:
        self.state = {key: tensor.numpy() for key, tensor in weights.items()}
        for matches in filter(None, (matches_in(section(self.state, fit)) for fit in _KNOWN)):
            within(np.column_stack(matches[:2]).astype(np.int64), *(side.entities for side in self.pair.sides))
            if (np.diff(matches.sources) < 0).any() or len(matches.logits) != len(matches.sources):
                raise ValueError("the matches are out of order")

    def evaluate(self, split: str) -> Evaluation:
        return Evaluation(split, self._metrics(self._matches(split), split, self._abstention), {})

    def protocol(self) -> dict[str, Any]:
        pair, isolated = self.pair, [side.isolated for side in self.pair.sides]
        protocol = {
            "task": "alignment",
            "synthetic": False,
            "inputs": self.model.inputs,
            "direction": "first graph to second",
            "candidates": "all unlinked entities" if self.is_open else "held-out targets",
            "ties": "mean rank",
            "entities": [len(side.entities) for side in pair.sides],
            "isolated_entities": isolated,
            "links": {split: len(pair.links[split]) for split in SPLITS},
            "refit_on_valid": pair.refit,
        }
        remarks = ["Test figures are of a refit on the training and validation links."] * pair.refit
        if self.is_open:
            protocol["unmatched"] = "entities in no link" if pair.is_complete else "hidden counterparts"
            protocol["hidden"] = self.settings.evaluator.hidden
            remarks.append(f"The sources that should go unmatched in the test are {protocol['unmatched']}.")
        remarks += [f"Entities in no relation triple: {isolated[0]:,} and {isolated[1]:,}."] * any(isolated)
        return protocol | {"remarks": " ".join(remarks)}

    def details(self) -> dict[str, Any]:
        return {"threshold": self._abstention.threshold} if self._abstention else {}

    def predict(self, question: Question) -> list[Row]:
        question.refuse("an alignment", "uncertainty", "neighbours")
        return self._links.answer(question)

    def export(self) -> Mapping[str, list[Row]]:
        return {"links": self._links.table()}

    @cached_property
    def _rounds(self) -> list[tuple[str, int]]:
        """Each round's fit, and its number within that."""
        has_rest = not (self.pair.is_complete or any(mask.all() for mask in self._masks(*SPLITS)))
        fits = ["valid", *["test"] * self.pair.refit, *["rest"] * has_rest]
        return [(fit, number) for fit in fits for number in range(self.model.rounds(fit != "valid"))]

    def _advance(self, state: Arrays, step: int) -> None:
        fit, number = self._rounds[step]
        fitting = self.model.advance(section(state, "fitting"), self._problem(fit), number, fit != "valid")
        sections = {name: section(state, name) for name in _KNOWN} | {"fitting": fitting}
        if number + 1 == self.model.rounds(fit != "valid"):
            sections[fit] = self._trimmed(Matches(*(fitting[field] for field in Matches._fields)))._asdict()
        if step + 1 == len(self._rounds):
            sections["fitting"] = {key: fitting[key] for key in fitting.keys() & {"attention"}}
        state.clear()
        state |= {f"{name}.{key}": array for name, arrays in sections.items() for key, array in arrays.items()}

    def _measure(self, state: Arrays, step: int) -> Metrics:
        fitting, is_last = section(state, "fitting"), step + 1 == self.model.rounds(False)
        if self._rounds[step][0] != "valid":
            return {}
        if (matches := matches_in(section(state, "valid") if is_last else fitting)) is None:
            return {"loss": float(fitting["loss"][0])}
        abstention = self._abstention if is_last else None
        if self.is_open and not is_last:  # choosing the level is slow, so the model's own or a guess stands in
            abstention = Abstention(float(fitting["level"][0] if "level" in fitting else matches.logits.mean()), 0.5)
        return {f"valid_{name}": value for name, value in self._metrics(matches, "valid", abstention).items()}

    def _problem(self, fit: str) -> Problem:
        known, held = _KNOWN[fit], SPLITS[len(_KNOWN[fit]) :]
        seeds = np.concatenate([self.pair.links[split] for split in known])
        if held and not self.is_open:
            return Problem(seeds, *self._masks(*held), is_open=False)
        # Targets are hidden from the start: self-training makes a case for a wrong link only if the right one is gone.
        sources, targets = (~mask for mask in self._masks(*known))
        for split in held:
            targets[self._hidden(split)[:, 1]] = False
        return Problem(seeds, sources, targets, is_open=True)

    def _hidden(self, split: str) -> np.ndarray:
        """The links whose target is taken away, so that their source should go unmatched."""
        links, is_hiding = self.pair.links[split], self.is_open and not (split == "test" and self.pair.is_complete)
        return np.random.default_rng(0).permutation(links)[
            : min(math.ceil(self.settings.evaluator.hidden * len(links) - 1e-9), len(links) - 1) if is_hiding else 0
        ]

    def _masks(self, *splits: str) -> tuple[np.ndarray, np.ndarray]:
        """The sources and the targets that are in these splits' links."""
        links = np.concatenate([self.pair.links[split] for split in splits])
        sources, targets = (
            np.bincount(ends, minlength=len(side.entities)) > 0
            for ends, side in zip(links.T, self.pair.sides, strict=True)
        )
        return sources, targets

    def _chances(self, matches: Matches, level: float | None = None) -> np.ndarray:
        return sinkhorn(matches, self.model.sinkhorn_rounds, level, device=self.device)

    def _trimmed(self, matches: Matches) -> Matches:
        if np.bincount(matches.sources).max(initial=0) <= _KEPT:
            return matches
        return matches.where(matches.places(self._chances(matches), self.device) < _KEPT)

    def _matches(self, fit: str) -> Matches:
        """Those of that fit or, if there was none, of the one before, among the entities in no link that it knows."""
        last = [name for name in list(_KNOWN)[: len(_KNOWN[fit])] if f"{name}.logits" in self.state][-1]
        matches = Matches(*(self.state[f"{last}.{field}"] for field in Matches._fields))
        return matches.among(*(~mask for mask in self._masks(*_KNOWN[fit])))

    def _trial(self, matches: Matches, split: str) -> Trial:
        trial = Trial.of(matches, self.pair.links[split], len(self.pair.sides[0].entities))
        trial.truth[self._hidden(split)[:, 0]] = -1
        trial.judged[:] |= split == "test" and self.pair.is_complete
        return trial

    def _metrics(self, matches: Matches, split: str, abstention: Abstention | None) -> Metrics:
        trial = self._trial(matches, split)
        chances = self._chances(trial.matches, abstention.level if abstention else None)
        decisions = trial.decisions(chances, abstention.threshold) if abstention else {}
        return decisions | trial.ranking(chances, self.settings.evaluator.hits)

    @cached_property
    def _abstention(self) -> Abstention | None:
        return (
            self._trial(self._matches("valid"), "valid").abstention(self.model.sinkhorn_rounds)
            if self.is_open
            else None
        )

    @cached_property
    def _links(self) -> Links:
        """A benchmark's test links are there to be found. A user's were given, and only held out for the figures."""
        fit = "test" if self.pair.is_complete else "rest"
        known, matches = _KNOWN[fit], self._matches(fit)
        level, threshold = self._abstention or (None, None if self.pair.is_complete else 0.5)
        return Links(
            self.pair,
            np.concatenate([self.pair.links[split] for split in known]),
            matches,
            self._chances(matches, level),
            threshold,
            lambda source, target: self.model.literals.shared(source, target, self.state.get("fitting.attention")),
        )
