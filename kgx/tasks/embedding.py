"""What the tasks that train an embedding of one graph by gradient have in common."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgx import models
from kgx.config.evaluators import higher_is_better
from kgx.config.schema import Config
from kgx.data.graph import SPLITS, Graph
from kgx.errors import UserError
from kgx.evaluation.metrics import Metrics
from kgx.kernels.known import KnownAnswers
from kgx.models.base import Frame, Model
from kgx.tasks.answers import Answers
from kgx.tasks.assembly import model_settings, with_model_defaults
from kgx.tasks.automatic import fill_in
from kgx.tasks.base import Row, Task, Vectors
from kgx.tasks.questions import Question
from kgx.training.batches import Batch, Batches, seed_for
from kgx.training.loop import Stopping, Trainer
from kgx.training.losses import LOSSES
from kgx.training.negatives import Negatives
from kgx.training.objective import NegativeSampling
from kgx.training.optimizers import build_optimizer
from kgx.training.regularizers import REGULARIZERS
from kgx.training.schedules import Schedule

_MOST_PAIRS = 2_000_000_000  # in a step; the kernels number them in 32 bits


def build_model(config: Config, entities: int, relations: int) -> Model:
    """The model, with weights that are yet to be drawn or loaded."""
    settings: Any = config
    frame = Frame(entities, relations, settings.train.margin, settings.model.reciprocal, settings.model.dropout)
    kind = models.find(config.model.name)
    return kind(frame, **model_settings(config, kind))


class EmbeddingTask(Task):
    def __init__(self, config: Config, data: Graph, device: torch.device) -> None:
        super().__init__(config, data, device)
        self.graph = data
        self.settings: Any = config  # settled: no value is "auto" any more
        self.embedding = build_model(config, len(data.entities), len(data.relations))
        self.model = self.embedding.to(device)

    @classmethod
    def settle(cls, config: Config, data: Any) -> Config:
        if not isinstance(data, Graph):
            raise UserError(f"{config.dataset.name} is a pair of graphs, and the {config.task} task takes one.")
        config = with_model_defaults(fill_in(config, data), models.find(config.model.name))
        train: Any = config.train
        if train.batch_size * (train.negatives + 2) > _MOST_PAIRS:
            raise UserError(f"train.batch_size × train.negatives must be under {_MOST_PAIRS:,}. Lower one of them.")
        with torch.device("meta"):
            build_model(config, 1, 1)
        build_optimizer(torch.nn.ParameterList([torch.zeros(1, 1)]), train.optimizer, train.optimizer_args)
        return config

    @classmethod
    def steps(cls, config: Config, data: Graph) -> int:
        train: Any = config.train
        return _steps(train, math.ceil(len(data.splits["train"]) / train.batch_size))

    @classmethod
    def rehearse(cls, config: Config, device: torch.device) -> None:
        facts = np.array([[0, 0, 1], [1, 0, 2], [2, 0, 0]])
        toy = Graph(["a", "b", "c"], ["r"], dict.fromkeys(SPLITS, facts), dict.fromkeys(SPLITS, np.ones(3, np.float32)))
        cls(config, toy, device).trainer().step()

    def trainer(self, validated: bool = True) -> Trainer:
        """Draws the starting weights. Unless `validated`, training never looks at the validation split."""
        with self._drawing(0):
            self.model.cpu()  # so that every device starts from the same weights
            self.initialise()
        self.model.to(self.device)
        train, objective = self.settings.train, self.objective()
        per_epoch = objective.batches.per_epoch
        validate = self.validate if validated else None
        return Trainer(
            self.model,
            objective,
            build_optimizer(self.model, train.optimizer, train.optimizer_args),
            Schedule(train.lr, _steps(train, per_epoch), train.schedule, train.decay_start, train.warmup),
            per_epoch,
            Stopping(validate, train.metric, higher_is_better(train.metric), train.validate_every, train.patience),
        )

    def initialise(self) -> None:
        self.embedding.initialise()

    def objective(self) -> NegativeSampling:
        raise NotImplementedError

    def validate(self) -> Metrics:
        raise NotImplementedError

    def answers(self) -> Answers:
        raise NotImplementedError

    def predict(self, question: Question) -> list[Row]:
        question.refuse("a model of one graph", "explain")
        if question.neighbours:
            return self._answers.neighbours(question, self.embedding.similarities)
        return self._answers(question)

    def export(self) -> Mapping[str, Vectors]:
        entities, relations = (
            t.weight.detach().cpu().numpy() for t in (self.embedding.entities, self.embedding.relations)
        )
        names = self.graph.relations
        vectors = {
            "entities": Vectors(self.graph.entities, entities),
            "relations": Vectors(names, relations[: len(names)]),
        }
        if self.embedding.frame.reciprocal:
            vectors["inverse_relations"] = Vectors(names, relations[len(names) :])
        return vectors

    def protocol(self) -> dict[str, Any]:
        graph = self.graph
        return {
            "task": self.config.task.replace("_", " "),
            "synthetic": self.config.dataset.is_synthetic,
            "candidates": "all entities",
            "ties": "mean rank",
            "entities": len(graph.entities),
            "relations": len(graph.relations),
            "facts": {split: len(graph.splits[split]) for split in SPLITS},
            "unseen_entities": "kept",
            "unseen_facts": {split: graph.unseen(split) for split in ("valid", "test")},
        }

    def _sampling(self, triples: Tensor, sampler: str, loss: Callable[[Tensor, Batch], Tensor]) -> NegativeSampling:
        train, relations = self.settings.train, len(self.graph.relations)
        weighted, seed = train.frequency_weights, self.config.seed
        shares = train.self_negatives, train.frequent_negatives
        return NegativeSampling(
            self.embedding,
            Batches(triples, relations, train.batch_size, sampler=sampler, frequency_weights=weighted, seed=seed),
            Negatives(self._index(triples), train.negatives, train.shared_negatives, *shares),
            loss,
            backward_negatives=train.backward_negatives,
            regularizer=REGULARIZERS.get(train.regularizer),
            penalty=train.penalty,
        )

    def _ranking(self, triples: Tensor) -> NegativeSampling:
        train = self.settings.train
        # Scores of a bilinear model are already centred on zero; only the ranking loss gives them a margin.
        margin = train.margin if self.embedding.comparison.is_distance or train.loss == "margin" else 0.0
        return self._sampling(
            triples, train.sampler, lambda scores, _: LOSSES[train.loss](scores, margin, train.temperature)
        )

    def _validation_sample(self) -> np.ndarray:
        """Rows of the validation split: the same for every run, whatever its seed."""
        count, size = len(self.graph.splits["valid"]), self.settings.train.validate_sample
        return (
            np.random.default_rng(0).choice(count, size, replace=False) if size and size < count else np.arange(count)
        )

    @cached_property
    def _answers(self) -> Answers:
        return self.answers()

    @contextmanager
    def _drawing(self, stream: int) -> Iterator[None]:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed_for(self.config.seed, stream))
            yield

    def _index(self, triples: Tensor) -> KnownAnswers:
        return KnownAnswers(triples, len(self.graph.entities), len(self.graph.relations))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _steps(train: Any, per_epoch: int) -> int:
    return min(train.epochs * per_epoch, train.max_steps or math.inf)
