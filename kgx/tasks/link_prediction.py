"""Link prediction: given an entity and a relation, rank the entities that could complete the fact."""

from functools import cached_property
from typing import Any

import numpy as np

from kgx.data.statistics import CARDINALITIES, cardinalities
from kgx.evaluation.metrics import Metrics, break_down, overall
from kgx.evaluation.ranking import Ranks, rank_facts
from kgx.kernels.known import KnownAnswers
from kgx.models.base import Model
from kgx.tasks.answers import Answers
from kgx.tasks.base import Evaluation, Row
from kgx.tasks.embedding import EmbeddingTask
from kgx.tasks.questions import Question
from kgx.training.objective import NegativeSampling


class LinkPrediction(EmbeddingTask):
    model: Model

    def objective(self) -> NegativeSampling:
        return self._ranking(self._tensor(self.graph.splits["train"]))

    def validate(self) -> Metrics:
        return overall(self._rank(self.graph.splits["valid"][self._validation_sample()]), self.settings.evaluator.hits)

    def evaluate(self, split: str) -> Evaluation:
        triples, hits = self.graph.splits[split], self.settings.evaluator.hits
        ranks = self._rank(triples)
        groupings = {
            "side": (np.array([[0], [1]]), ("tail", "head")),
            "cardinality": (self._cardinalities[triples[:, 1]], CARDINALITIES),
            "relation": (triples[:, 1], self.graph.relations),
        }
        return Evaluation(split, overall(ranks, hits), break_down(ranks, hits, groupings), ranks)

    def protocol(self) -> dict[str, Any]:
        protocol = super().protocol()
        counts = [
            f"{n:,} of {protocol['facts'][split]:,} {split}" for split, n in protocol["unseen_facts"].items() if n
        ]
        remarks = f"Facts with an entity unseen in training are kept: {', '.join(counts)}." if counts else ""
        return protocol | {"sides": ["head", "tail"], "filter": ["train", "valid", "test"], "remarks": remarks}

    def predict(self, question: Question) -> list[Row]:
        question.refuse("link prediction", "uncertainty")
        return super().predict(question)

    def answers(self) -> Answers:
        scorers = self.model.score_triples, self.model.score_all
        return Answers(self.graph, self.device, *scorers, lambda triples, scores, question: {"score": scores})

    def _rank(self, triples: np.ndarray) -> Ranks:
        return rank_facts(self.model, self._tensor(triples), self._known, self.settings.evaluator.memory_mb)

    @cached_property
    def _known(self) -> KnownAnswers:
        return self._index(self._tensor(self.graph.triples))

    @cached_property
    def _cardinalities(self) -> np.ndarray:
        return cardinalities(self.graph.triples, len(self.graph.relations))
