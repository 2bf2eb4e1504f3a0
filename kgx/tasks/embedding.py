"""What the tasks that train an embedding of one graph by gradient have in common."""

import math
import time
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
from kgx.files import user_path
from kgx.kernels.comparisons import DOT
from kgx.kernels.known import KnownAnswers
from kgx.models.base import Frame, Model
from kgx.models.linked import Linked
from kgx.models.matrices import MatrixModel
from kgx.tasks.answers import Answers
from kgx.tasks.assembly import model_settings, with_model_defaults
from kgx.tasks.automatic import fill_in
from kgx.tasks.base import Row, Task, Vectors
from kgx.tasks.devices import keep_freed_memory, working_on
from kgx.tasks.exhibits import exhibits
from kgx.tasks.questions import Question
from kgx.tasks.vectors import vectors_of
from kgx.training.batches import Batch, Batches, seed_for
from kgx.training.loop import Stopping, Trainer
from kgx.training.losses import LOSSES
from kgx.training.negatives import Negatives, is_one_way
from kgx.training.objective import NegativeSampling
from kgx.training.optimizers import RULES, build_optimizer
from kgx.training.regularizers import REGULARIZERS
from kgx.training.schedules import Schedule

_MOST_PAIRS = 2_000_000_000  # in a step; the kernels number them in 32 bits
_TIMED_STEPS, _WITH_VALIDATION = 4, 1.2


def model_class(config: Any) -> type[Model]:
    return models.imported(config.model.target) if config.model.target else models.find(config.model.name)


def build_model(config: Config, entities: int, relations: int) -> Model:
    """The model, with weights that are yet to be drawn or loaded."""
    settings: Any = config
    frame = Frame(entities, relations, settings.train.margin, settings.model.reciprocal, settings.model.dropout)
    kind = model_class(config)
    return kind(frame, **model_settings(config, kind))


class EmbeddingTask(Task):
    is_validated = True  # or else training never looks at the validation split, and its last weights stand

    def __init__(self, config: Config, data: Graph, device: torch.device) -> None:
        super().__init__(config, data, device)
        self.graph = self.facts_in(config, data)
        self.embedding = build_model(config, len(data.entities), len(data.relations))
        self.model = self.embedding.to(device)

    @classmethod
    def facts_in(cls, config: Config, data: Graph) -> Graph:
        """The part of the data that this task learns from and is judged on."""
        return data

    @classmethod
    def settle(cls, config: Config, data: Any) -> Config:
        if not isinstance(data, Graph):
            raise UserError(f"{config.dataset.name} is a pair of graphs, and the {config.task} task takes one.")
        kind = model_class(config)
        config = with_model_defaults(fill_in(config, cls.facts_in(config, data), issubclass(kind, Linked)), kind)
        train: Any = config.train
        if train.warm_start:
            config = config.with_values(train={"warm_start": str(user_path(train.warm_start).resolve())})
        if train.batch_size * (train.negatives + 2) > _MOST_PAIRS:
            raise UserError(f"train.batch_size × train.negatives must be under {_MOST_PAIRS:,}. Lower one of them.")
        with torch.device("meta"):
            model = build_model(config, 1, 1)
        is_two_sided = type(model).head_query is not Model.head_query or isinstance(model, MatrixModel)
        if not (is_two_sided or model.frame.reciprocal):
            raise UserError(f"{config.model.name} builds only tail queries, so it needs model.reciprocal=true.")
        if train.regularizer == "dura" and (model.comparison != DOT or not is_two_sided):
            raise UserError(f"train.regularizer=dura is for bilinear models, and {config.model.name} is not one.")
        build_optimizer(torch.nn.ParameterList([torch.zeros(1, 1)]), train.optimizer, train.optimizer_args)
        return config

    @classmethod
    def steps(cls, config: Config, data: Graph) -> int:
        return _steps(config.train, cls._steps_an_epoch(config, data))

    @classmethod
    def _steps_an_epoch(cls, config: Config, data: Graph) -> int:
        train: Any = config.train
        return math.ceil(len(cls.facts_in(config, data).splits["train"]) / train.batch_size)

    @classmethod
    def memory(cls, config: Config, data: Graph) -> dict[str, int]:
        train: Any = config.train
        with torch.device("meta"):
            weights = sum(
                weight.numel() for weight in build_model(config, len(data.entities), len(data.relations)).parameters()
            )
        rule = RULES.get(train.optimizer)
        moments = 3 if rule is None else bool(rule.momentum) + bool(rule.memory and not rule.per_row)
        pairs = min(train.batch_size, len(data.splits["train"])) * train.negatives
        copies = 2 + moments  # the current weights, the best ones, and the optimiser's state
        return {"model.dim": 4 * weights * copies, "train.negatives or train.batch_size": 32 * pairs}

    @classmethod
    def seconds(cls, config: Config, data: Graph, device: torch.device) -> float:
        with working_on(device, config.threads):
            trainer = cls(config, data, device).trainer()
            for _ in range(2):  # the first round compiles
                started = time.perf_counter()
                for _ in range(_TIMED_STEPS):
                    trainer.step()
                trainer.snapshot()  # which waits for the device
        return (time.perf_counter() - started) / _TIMED_STEPS * trainer.progress.steps * _WITH_VALIDATION

    @classmethod
    def on_all_data(cls, config: Config, data: Graph, device: torch.device, done: float = 1.0) -> EmbeddingTask:
        epochs = math.ceil(done * cls.steps(config, data) / cls._steps_an_epoch(config, data))
        task = cls(config.with_values(train={"epochs": epochs, "max_steps": None}), data.all_in_train(), device)
        task.is_validated = False
        return task

    @classmethod
    def rehearse(cls, config: Config, device: torch.device) -> None:
        facts = np.array([[0, 0, 1], [1, 0, 2], [2, 0, 0]])
        toy = Graph(["a", "b", "c"], ["r"], dict.fromkeys(SPLITS, facts), dict.fromkeys(SPLITS, np.ones(3, np.float32)))
        cls(config, toy, device).trainer().step()

    def trainer(self) -> Trainer:
        """Draws the starting weights."""
        keep_freed_memory()
        with self._drawing(0):
            self.model.cpu()  # so that every device starts from the same weights
            self.initialise()
        self.model.to(self.device)
        train, objective = self.settings.train, self.objective()
        validate = self.validate if self.is_validated else None
        return Trainer(
            self.model,
            objective,
            build_optimizer(self.model, train.optimizer, train.optimizer_args),
            Schedule(train.lr, objective.steps, train.schedule, train.decay_start, train.warmup),
            objective.batches.per_epoch,
            Stopping(validate, train.metric, higher_is_better(train.metric), train.validate_every, train.patience),
        )

    def initialise(self) -> None:
        self.embedding.initialise()
        for table in self.embedding.entities, self.embedding.relations:
            table.constrain()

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

    def export(self) -> Mapping[str, Vectors | list[Row]]:
        return vectors_of(self.embedding, self.graph)

    def details(self) -> dict[str, Any]:
        return super().details() | {"exhibits": exhibits(self.embedding, self.graph)}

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
            "unseen_entities": "dropped" if self.config.dataset.unseen == "drop" else "kept",
            "unseen_facts": {split: graph.unseen(split) for split in ("valid", "test")},
        }

    def _sampling(self, triples: Tensor, sampler: str, loss: Callable[[Tensor, Batch], Tensor]) -> NegativeSampling:
        train, relations = self.settings.train, len(self.graph.relations)
        self.embedding.entities.is_coarse = self.embedding.relations.is_coarse = train.bfloat16
        weighted, seed = train.frequency_weights, self.config.seed
        shares = train.self_negatives, train.frequent_negatives, train.typed_negatives
        importance = train.importance if train.loss == "cross_entropy" else 0.0
        reverse = train.reverse_negatives * is_one_way(triples, relations) if train.reverse_negatives else None
        return NegativeSampling(
            self.embedding,
            Batches(triples, relations, train.batch_size, sampler=sampler, frequency_weights=weighted, seed=seed),
            Negatives(self._index(triples), train.negatives, train.shared_negatives, *shares, importance, reverse),
            loss,
            _steps(train, math.ceil(len(triples) / train.batch_size)),
            backward_negatives=train.backward_negatives,
            regularizer=REGULARIZERS.get(train.regularizer),
            penalty=train.penalty,
            relation_weight=train.relation_prediction,
        )

    def _ranking(self, triples: Tensor) -> NegativeSampling:
        train, model = self.settings.train, self.embedding

        def loss(scores: Tensor, batch: Batch) -> Tensor:
            # Scores of a bilinear model are already centred on zero; only the ranking loss gives them a margin.
            level = model.least_distance + train.margin if model.comparison.is_distance else 0.0
            margin = model.margins(batch.queries) if train.loss == "margin" else level
            return LOSSES[train.loss](scores, margin, train.temperature)

        return self._sampling(triples, train.sampler, loss)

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
    return min(filter(None, [train.epochs * per_epoch, train.max_steps]))
