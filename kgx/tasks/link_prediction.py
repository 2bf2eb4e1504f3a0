"""Link prediction: given an entity and a relation, rank the entities that could complete the fact."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgx.config.schema import Config, higher_is_better
from kgx.data.graph import Graph
from kgx.data.statistics import CARDINALITIES, cardinalities
from kgx.evaluation.metrics import Breakdown, Metrics, break_down, overall
from kgx.evaluation.ranking import Ranks, rank_facts
from kgx.kernels.known import KnownAnswers
from kgx.tasks.assembly import build_model
from kgx.tasks.automatic import total_steps
from kgx.training.batches import Batches, seed_for
from kgx.training.loop import Stopping, Trainer
from kgx.training.losses import LOSSES
from kgx.training.negatives import Negatives
from kgx.training.objective import NegativeSampling
from kgx.training.optimizers import build_optimizer
from kgx.training.regularizers import REGULARIZERS
from kgx.training.schedules import Schedule

_TOY = Graph.from_facts(dict.fromkeys(("train", "valid", "test"), (("a", "r", "b"), ("b", "r", "c"))))


class Evaluation(NamedTuple):
    split: str
    metrics: Metrics
    breakdown: Breakdown
    ranks: Ranks


class LinkPrediction:
    """A model of a graph, under a settled config."""

    def __init__(self, config: Config, graph: Graph, device: torch.device) -> None:
        self.config, self.graph, self.device = config, graph, device
        with torch.random.fork_rng(devices=[]):  # drawn on the CPU, so that every device starts from the same weights
            torch.default_generator.manual_seed(seed_for(config.seed, 0))
            self.model = build_model(config, len(graph.entities), len(graph.relations))
            self.model.initialise()
        self.model.to(device)

    @classmethod
    def rehearse(cls, config: Config, device: torch.device) -> None:
        """Take a step on a toy graph. That compiles or loads the kernels, so that no timing includes it."""
        cls(config, _TOY, device).trainer().step()

    def trainer(self) -> Trainer:
        train: Any = self.config.train  # settled: no value is "auto" any more
        triples = self._tensor(self.graph.splits["train"])
        batches = Batches(
            triples,
            len(self.graph.relations),
            train.batch_size,
            bernoulli=train.sampler == "bernoulli",
            frequency_weights=train.frequency_weights,
            seed=self.config.seed,
        )
        # Scores of a bilinear model are already centred on zero; only the ranking loss gives them a margin.
        has_margin = self.model.comparison.is_distance or train.loss == "margin"
        objective = NegativeSampling(
            self.model,
            batches,
            Negatives(self._index(triples), train.negatives, train.shared_negatives, train.self_negatives),
            LOSSES[train.loss],
            margin=train.margin if has_margin else 0.0,
            temperature=train.temperature,
            backward_negatives=train.backward_negatives,
            regularizer=REGULARIZERS.get(train.regularizer),
            penalty=train.penalty,
        )
        steps = total_steps(self.config, self.graph)
        return Trainer(
            self.model,
            objective,
            build_optimizer(self.model, train.optimizer, train.optimizer_args),
            Schedule(train.lr, steps, train.schedule, train.decay_start, train.warmup),
            batches.per_epoch,
            Stopping(
                self._validate, train.metric, higher_is_better(train.metric), train.validate_every, train.patience
            ),
        )

    def evaluate(self, split: str) -> Evaluation:
        triples, hits = self.graph.splits[split], self.config.evaluator.hits
        ranks = self._rank(triples)
        groupings = {
            "side": (np.array([[0], [1]]), ("tail", "head")),
            "cardinality": (self._cardinalities[triples[:, 1]], CARDINALITIES),
            "relation": (triples[:, 1], self.graph.relations),
        }
        return Evaluation(split, overall(ranks, hits), break_down(ranks, hits, groupings), ranks)

    def protocol(self) -> dict[str, Any]:
        """What must be equal for two results to be comparable."""
        graph = self.graph
        return {
            "task": "link prediction",
            "synthetic": self.config.dataset.is_synthetic,
            "sides": ["head", "tail"],
            "candidates": "all entities",
            "filter": ["train", "valid", "test"],
            "ties": "mean rank",
            "entities": len(graph.entities),
            "relations": len(graph.relations),
            "facts": {split: len(triples) for split, triples in graph.splits.items()},
            "unseen_entities": "kept",
            "unseen_facts": {split: graph.unseen(split) for split in ("valid", "test")},
        }

    def _validate(self) -> Metrics:
        triples, size = self.graph.splits["valid"], self.config.train.validate_sample
        if size and size < len(triples):  # the same sample for every run, whatever its seed
            triples = triples[np.random.default_rng(0).choice(len(triples), size, replace=False)]
        return overall(self._rank(triples), self.config.evaluator.hits)

    def _rank(self, triples: np.ndarray) -> Ranks:
        return rank_facts(self.model, self._tensor(triples), self._known, self.config.evaluator.memory_mb)

    @cached_property
    def _known(self) -> KnownAnswers:
        return self._index(self._tensor(self.graph.triples))

    @cached_property
    def _cardinalities(self) -> np.ndarray:
        return cardinalities(self.graph.triples, len(self.graph.relations))

    def _index(self, triples: Tensor) -> KnownAnswers:
        return KnownAnswers(triples, len(self.graph.entities), len(self.graph.relations))

    def _tensor(self, triples: np.ndarray) -> Tensor:
        return torch.from_numpy(triples).to(self.device)
