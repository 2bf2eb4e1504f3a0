"""Link prediction: given an entity and a relation, rank the entities that could complete the fact."""

from functools import cached_property
from typing import Any

import numpy as np
import torch

from kgx.config.schema import Config
from kgx.data.corruption import negatives_of
from kgx.data.graph import SPLITS, Graph
from kgx.errors import UserError
from kgx.evaluation.classification import Scored, Thresholds, cross_validated
from kgx.evaluation.metrics import Metrics, overall
from kgx.evaluation.ranking import Ranks, rank_facts, rank_relations
from kgx.kernels.chunks import in_parts
from kgx.kernels.known import KnownAnswers
from kgx.models.base import Model
from kgx.tasks.answers import Answers
from kgx.tasks.base import Evaluation, Row, Task
from kgx.tasks.embedding import EmbeddingTask
from kgx.tasks.questions import Question
from kgx.training.objective import NegativeSampling


class LinkPrediction(EmbeddingTask):
    model: Model

    def __init__(self, config: Config, data: Graph, device: torch.device) -> None:
        super().__init__(config, data, device)
        self.model.read(self.graph)

    @classmethod
    def facts_in(cls, config: Config, data: Graph) -> Graph:
        facts = data.stated()
        if not all(len(facts.splits[split]) for split in SPLITS):
            raise UserError(f"A split of {config.dataset.name} has no true triple: each of its values is 0 or −1.")
        return facts

    def inherit(self, validated: Task) -> None:
        for name in self.model.calibrated:
            self.model.get_submodule(name).load_state_dict(validated.model.get_submodule(name).state_dict())

    def objective(self) -> NegativeSampling:
        return self._ranking(self._tensor(self.graph.splits["train"]))

    def validate(self) -> Metrics:
        sample = self.graph.splits["valid"][self._validation_sample()]
        self.model.calibrate(self._tensor(sample))
        if self.config.evaluator.name == "classification":
            return self.evaluate("valid").metrics
        return overall(self._rank(sample), self.settings.evaluator.hits)

    def evaluate(self, split: str) -> Evaluation:
        if self.config.evaluator.name == "classification":
            valid = self._scored("valid")
            decided = cross_validated(valid) if split == "valid" else Thresholds.of(valid).decide(self._scored(split))
            return Evaluation(split, decided.metrics(), {"relation": decided.by_relation(self.graph.relations)})
        return Evaluation.of_ranks(
            split, self._rank(self.graph.splits[split]), self.settings.evaluator.hits, self.graph
        )

    def protocol(self) -> dict[str, Any]:
        protocol, splits = super().protocol(), ("valid", "test")
        counts = [
            f"{n:,} of {protocol['facts'][split]:,} {split}" for split, n in protocol["unseen_facts"].items() if n
        ]
        remarks = [f"Facts with an entity unseen in training are kept: {', '.join(counts)}."] * bool(counts)
        if self.config.evaluator.name == "classification":
            del protocol["candidates"], protocol["ties"]
            protocol["negatives"] = {
                s: "the dataset's" if s in self.graph.negatives else "drawn, frequent" for s in splits
            }
            remarks += ["The dataset has no false triples, so they are drawn."] * ("test" not in self.graph.negatives)
        elif self.config.evaluator.name == "relations":
            protocol |= {"candidates": "all relations", "filter": ["train", "valid", "test"]}
        else:
            protocol |= {"sides": ["head", "tail"], "filter": ["train", "valid", "test"]}
        return protocol | {"remarks": " ".join(remarks)}

    def predict(self, question: Question) -> list[Row]:
        question.refuse("link prediction", "uncertainty")
        return super().predict(question)

    def answers(self) -> Answers:
        scorers = self.model.score_triples, self.model.score_all
        return Answers(self.graph, self.device, *scorers, lambda triples, scores, question: {"score": scores})

    @torch.no_grad()
    def _scored(self, split: str) -> Scored:
        facts = self.graph.splits[split]
        triples = np.concatenate([facts, negatives_of(self.graph, split, frequent=True)])
        scores = in_parts(self.model.score_triples, self._tensor(triples))
        return Scored(triples[:, 1], scores.cpu().numpy(), np.arange(len(triples)) < len(facts))

    def _rank(self, triples: np.ndarray) -> Ranks:
        if self.config.evaluator.name == "relations":
            return rank_relations(self.model.score_relations, self._tensor(triples), self._tensor(self.graph.triples))
        return rank_facts(self.model, self._tensor(triples), self._known, self.settings.evaluator.memory_mb)

    @cached_property
    def _known(self) -> KnownAnswers:
        return self._index(self._tensor(self.graph.triples))
