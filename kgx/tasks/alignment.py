"""Entity alignment: find the entities that two graphs have in common, from some known links."""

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

_KEPT = 100  # candidates of each source that a run stores


class Alignment(Task):
    """A first fit sees the training links, and is judged on validation. A refit, if there is one, sees both."""

    model: Aligner

    def __init__(self, config: Config, data: GraphPair, device: torch.device) -> None:
        super().__init__(config, data, device)
        self.pair = data
        self.settings: Any = config
        self.state: Arrays = {}  # `fitting.*`, and then the matches of `valid.*` and `test.*`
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
        if asked.evaluator.name != trained.evaluator.name:
            raise UserError(
                f"The protocol decides what training may know. Train again with evaluator={asked.evaluator.name}."
            )

    def trainer(self) -> Rounds:
        steps = self.model.rounds(False) + self.pair.refit * self.model.rounds(True)
        return Rounds(self.state, steps, self._advance, self._measure, self.config.train.metric)

    def weights(self) -> Mapping[str, Tensor]:
        return {key: torch.tensor(array) for key, array in self.state.items()}

    def load(self, weights: Mapping[str, Tensor]) -> None:
        self.state = {key: tensor.numpy() for key, tensor in weights.items()}
        for split in "valid", "test":
            matches = self._matches(split)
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

    def _advance(self, state: Arrays, step: int) -> None:
        refitting = step >= self.model.rounds(False)
        number, problem = step - refitting * self.model.rounds(False), self._problem(refitting)
        fitting = self.model.advance(section(state, "fitting"), problem, number, refitting)
        sections = {"fitting": fitting, "valid": section(state, "valid")}
        if number + 1 == self.model.rounds(refitting):
            kept = self._trimmed(Matches(*(fitting[field] for field in Matches._fields)))._asdict()
            sections["test" if refitting else "valid"] = kept
            if refitting or not self.pair.refit:
                sections |= {
                    "fitting": {},
                    "test": kept | {key: fitting[key] for key in fitting.keys() & {"attention"}},
                }
        state.clear()
        state |= {f"{name}.{key}": array for name, arrays in sections.items() for key, array in arrays.items()}

    def _measure(self, state: Arrays, step: int) -> Metrics:
        fitting, last = section(state, "fitting"), self.model.rounds(False) - 1
        matches = matches_in(section(state, "valid") if step == last else fitting)
        if step > last or matches is None:
            return {"loss": float(fitting["loss"][0])} if step <= last and "loss" in fitting else {}
        # Choosing the level is slow, so until the last round the model's own or a plain guess stands in.
        guess = Abstention(float(fitting.get("level", [matches.logits.mean()])[0]), 0.5) if step < last else None
        abstention = (guess or self._abstention) if self.is_open else None
        return {f"valid_{name}": value for name, value in self._metrics(matches, "valid", abstention).items()}

    def _problem(self, refitting: bool) -> Problem:
        known = SPLITS[: 1 + refitting]
        seeds = np.concatenate([self.pair.links[split] for split in known])
        if self.is_open:
            return Problem(seeds, *(~mask for mask in self._masks(*known)), is_open=True)
        return Problem(seeds, *self._masks(*SPLITS[len(known) :]), is_open=False)

    def _masks(self, *splits: str) -> tuple[np.ndarray, np.ndarray]:
        """The sources and the targets that are in these splits' links."""
        links = np.concatenate([self.pair.links[split] for split in splits])
        sources, targets = (
            np.bincount(ends, minlength=len(side.entities)) > 0
            for ends, side in zip(links.T, self.pair.sides, strict=True)
        )
        return sources, targets

    def _trimmed(self, matches: Matches) -> Matches:
        if np.bincount(matches.sources).max(initial=0) <= _KEPT:
            return matches
        return matches.where(matches.places(sinkhorn(matches, self.model.sinkhorn_rounds)) < _KEPT)

    def _matches(self, split: str) -> Matches:
        """For the test, without the entities of the validation links."""
        matches = Matches(*(self.state[f"{split}.{field}"] for field in Matches._fields))
        return matches.among(*(~mask for mask in self._masks("valid"))) if split == "test" else matches

    def _trial(self, matches: Matches, split: str) -> Trial:
        links, sources = self.pair.links[split], len(self.pair.sides[0].entities)
        if self.is_open and not (split == "test" and self.pair.is_complete):
            return Trial.of(matches, links, sources, self.settings.evaluator.hidden)
        return Trial.of(matches, links, sources)._replace(judged=np.ones(sources, bool))

    def _metrics(self, matches: Matches, split: str, abstention: Abstention | None) -> Metrics:
        trial = self._trial(matches, split)
        chances = sinkhorn(trial.matches, self.model.sinkhorn_rounds, abstention.level if abstention else None)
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
        known = SPLITS[:2] if self.pair.is_complete else SPLITS
        matches = self._matches("test").among(*(~mask for mask in self._masks(*known)))
        level, threshold = self._abstention or (None, None)
        return Links(
            self.pair,
            np.concatenate([self.pair.links[split] for split in known]),
            matches,
            sinkhorn(matches, self.model.sinkhorn_rounds, level),
            threshold,
            lambda source, target: self.model.literals.shared(source, target, self.state.get("test.attention")),
        )
