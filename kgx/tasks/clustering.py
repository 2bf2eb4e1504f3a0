"""Relational clustering: predict a tensor's cells with their uncertainty, and partition its entities and relations."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgx import models
from kgx.clustering import models as relational
from kgx.clustering.chains import Chains, samples_in
from kgx.clustering.models.base import Domain, Relational
from kgx.clustering.posterior import Posterior
from kgx.config.schema import Config
from kgx.data.dataset import Arrays, section
from kgx.data.graph import SPLITS, Graph
from kgx.data.observations import Cells, check_world, observe, two_kinds, world_of
from kgx.errors import UserError
from kgx.evaluation.cells import cell_metrics
from kgx.evaluation.metrics import Metrics
from kgx.evaluation.ranking import rank_facts
from kgx.kernels.known import KnownAnswers
from kgx.tasks.answers import Answers
from kgx.tasks.assembly import model_settings, with_model_defaults
from kgx.tasks.base import Evaluation, Row, Task, Vectors
from kgx.tasks.clusters import Clusters
from kgx.tasks.questions import Question
from kgx.training.batches import seed_for
from kgx.training.rounds import Rounds

_PROBES = 200  # cells whose predictions show how the chains mix
_INTERVAL = 0.05, 0.95


class Clustering(Task):
    model: Relational
    is_whole = False  # whether the second half sees the test cells too

    def __init__(self, config: Config, data: Graph, device: torch.device) -> None:
        super().__init__(config, data, device)
        self.graph, self.is_ranked = data, config.evaluator.name == "ranking"
        self.state: Arrays = {}
        world, everyone, kinds = self.settings.train.world, np.arange(len(data.entities)), two_kinds(data)
        families = {"heads": kinds[0], "tails": kinds[1]} if kinds else {"entities": everyone}
        families["relations"] = np.arange(len(data.relations))
        within_unit = world != "given" or all(v.min() >= 0 and v.max() <= 1 for v in data.values.values() if len(v))
        kind = models.find(config.model.name, relational)
        domain = Domain(
            len(everyone), len(data.relations), families, world == "closed" and not kinds, within_unit, device
        )
        self.model = kind(domain, **model_settings(config, kind))
        self.chains, self.sweeps = self.model.chains(self.settings.train.chains), self.steps(config, data)

    @classmethod
    def settle(cls, config: Config, data: Any) -> Config:
        if not isinstance(data, Graph):
            raise UserError(f"{config.dataset.name} is a pair of graphs, and clustering takes one.")
        train: Any = config.train
        check_world(data, world := world_of(data) if train.world == "auto" else train.world)
        epochs = train.max_steps or (100 if world == "open" else 600) if train.epochs == "auto" else train.epochs
        config = with_model_defaults(config, models.find(config.model.name, relational))
        config = config.with_values(train={"world": world, "epochs": epochs})
        task = cls(config, data, torch.device("cpu"))
        if task.is_ranked and world == "given":
            raise UserError(
                "evaluator=ranking needs a list of facts, and these cells have values. Set train.world=closed or open."
            )
        if config.train.metric == "auc_pr" and not (task._is_binary and task._cells["valid"].values.any()):
            raise UserError(
                "train.metric=auc_pr needs validation cells that are true or false, and some true. Use rmse."
            )
        return config

    @classmethod
    def memory(cls, config: Config, data: Graph) -> dict[str, int]:
        settings: Any = config
        train, dim, (entities, relations, _) = settings.train, getattr(settings.model, "dim", 0), data.shape
        is_dense = train.world == "closed" and not two_kinds(data)
        cells = entities**2 * relations if train.world == "closed" else len(data.triples) * (1 + train.negatives)
        return {
            "the number of cells, with train.world=open": 150 * cells,
            "model.dim": 32 * (4 * relations * dim**2 if is_dense else relations * dim**4 + entities * dim**2),
            "train.samples": 8
            * train.chains
            * min(train.samples, train.epochs)
            * (2 * entities * dim + relations * dim**2),
        }

    @classmethod
    def steps(cls, config: Config, data: Graph) -> int:
        train: Any = config.train
        return max(2, min(filter(None, [train.epochs, train.max_steps])))

    @classmethod
    def on_all_data(cls, config: Config, data: Graph, device: torch.device, done: float = 1.0) -> Clustering:
        task = cls(config, data.all_in_train(), device)
        task.is_whole = True
        return task

    @classmethod
    def check_change(cls, trained: Config, asked: Config) -> None:
        if asked.evaluator.name != trained.evaluator.name:
            raise UserError("The evaluator decides what is held out from training. Train again to change it.")

    def trainer(self) -> Rounds:
        return Rounds(self.state, self.sweeps, self._chains.advance, self._measure, self.config.train.metric)

    def weights(self) -> Mapping[str, Tensor]:
        stacked = {
            f"samples.{key}": np.stack([sample[key] for sample in self.posterior.samples])
            for key in self.posterior.samples[0]
        }
        return {key: torch.from_numpy(array) for key, array in (stacked | {"valid": self.state["valid"]}).items()}

    def load(self, weights: Mapping[str, Tensor]) -> None:
        self.state = {key: tensor.numpy() for key, tensor in weights.items()}
        stacked = section(self.state, "samples")
        self.posterior = Posterior(
            self.model, [dict(zip(stacked, arrays, strict=True)) for arrays in zip(*stacked.values(), strict=True)]
        )

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(self.model, samples_in(self.state))

    def evaluate(self, split: str) -> Evaluation:
        if self.is_ranked:
            graph, evaluator = self.graph.without_false(), self.settings.evaluator
            known = KnownAnswers(self.model.tensor(graph.triples), *graph.shape[:2])
            ranks = rank_facts(self.posterior, self.model.tensor(graph.splits[split]), known, evaluator.memory_mb / 2)
            return Evaluation.of_ranks(split, ranks, evaluator.hits, graph)
        cells = self._cells[split]
        predicted = (
            self.state["valid"][0]
            if split == "valid"
            else self.posterior.score_triples(self.model.tensor(cells.triples)).cpu().numpy()
        )
        constant = np.full(len(predicted), self._cells["train"].values.mean())
        return Evaluation(
            split, self._metrics(predicted, split), {}, baselines={"constant": self._metrics(constant, split)}
        )

    def protocol(self) -> dict[str, Any]:
        train = self.settings.train
        worlds = {
            "closed": "Every cell that is no fact is false.",
            "open": f"Each fact gives {train.negatives} corruptions as false cells, and the rest are unobserved.",
            "given": "Cells with no value are unobserved.",
        }
        sizes = {split: len(rows) for split, rows in self.graph.splits.items()} if self.is_ranked else None
        return {
            "task": "clustering",
            "synthetic": self.config.dataset.is_synthetic,
            "world": train.world,
            "negatives": train.negatives if train.world == "open" else None,
            "entities": len(self.graph.entities),
            "relations": len(self.graph.relations),
            "facts" if sizes else "cells": sizes or {split: len(cells.values) for split, cells in self._cells.items()},
            "refit_on_valid": not self.is_ranked,
            "remarks": worlds[train.world],
        }

    def details(self) -> dict[str, Any]:
        cells = self._cells["train"]
        # Most cells of a tensor are plainly false, so half the probes are true ones.
        order = np.random.default_rng(0).permutation(len(cells.values))
        probes = self.model.tensor(
            cells.triples[np.append(order[cells.values[order] > 0][: _PROBES // 2], order[: _PROBES // 2])]
        )
        diagnostics = self.posterior.diagnostics(probes, self.chains) if self.model.is_sampled else {}
        exhibits = self._clusters.exhibits(self._cells["train" if self.is_ranked else "all"])
        return {"samples": len(self.posterior.samples), "diagnostics": diagnostics, "exhibits": exhibits}

    def predict(self, question: Question) -> list[Row]:
        question.refuse("a clustering", "explain", "neighbours")
        return self._answers(question)

    def export(self) -> Mapping[str, Vectors | list[Row]]:
        """The vectors are the last sample's: a mean over samples, which may each be rotated, would predict nothing."""
        last, graph = self.posterior.samples[-1], self.graph
        parts: dict[str, Vectors | list[Row]] = {"clusters": rows} if (rows := self._clusters.table()) else {}
        if "left" in last:
            vectors = np.hstack([last["left"], last["right"]])
            if (heads := self.model.domain.families.get("heads")) is not None:  # each has a use for one vector alone
                vectors = last["right"].copy()
                vectors[heads] = last["left"][heads]
            parts["entities"] = Vectors(graph.entities, vectors)
            parts["relations"] = Vectors(graph.relations, last["matrices"])
        return parts

    def _measure(self, state: Arrays, step: int) -> Metrics:
        predicted = None if self.is_ranked else self._chains.validated(state, step)
        metrics = {} if predicted is None else self._metrics(predicted, "valid")
        return {f"valid_{name}": value for name, value in metrics.items()}

    @cached_property
    def _chains(self) -> Chains:
        cells, train = self._cells, self.settings.train
        halves = cells["train"], cells["train" if self.is_ranked else "refit"]

        def error(predicted: np.ndarray) -> float:
            return self._metrics(predicted, "valid")["rmse"]

        return Chains(
            self.model, halves, cells["valid"], error, self.chains, self.sweeps, train.samples, self.config.seed
        )

    def _metrics(self, predicted: np.ndarray, split: str) -> Metrics:
        return cell_metrics(predicted, self._cells[split].values, self._is_binary)

    @cached_property
    def _is_binary(self) -> bool:
        return bool(np.isin(self._cells["train"].values, (0, 1)).all())

    @cached_property
    def _cells(self) -> dict[str, Cells]:
        world = self.settings.train.world, self.settings.train.negatives
        if self.is_ranked:
            return {
                "train": observe(self.graph, ("train",), *world),
                "valid": observe(self.graph, ("valid",), "open", 1),
            }
        cells = observe(self.graph, SPLITS, *world)
        order = np.random.default_rng(seed_for(self.config.seed, 0)).permutation(len(cells.values))
        test = max(1, len(order) // 10)
        valid = test + max(1, (len(order) - test) // 10)
        parts = {
            "train": order[valid:],
            "valid": order[test:valid],
            "test": order[:test],
            "refit": order[test * (not self.is_whole) :],
        }
        return {name: cells.where(np.sort(rows)) for name, rows in parts.items()} | {"all": cells}

    @cached_property
    def _clusters(self) -> Clusters:
        return Clusters(self.graph, self.model.domain.families, self.posterior.samples)

    @cached_property
    def _answers(self) -> Answers:
        families = self.model.domain.families
        ends = [self.model.tensor(families[name]) for name in ("heads", "tails")] if "heads" in families else None
        return Answers(
            self.graph, self.device, self.posterior.score_triples, self.posterior.score_all, self._columns, ends
        )

    def _columns(self, triples: Tensor, means: Tensor, question: Question) -> dict[str, Tensor]:
        columns = {"score": means}
        if self.model.is_sampled and len(triples):
            levels = torch.tensor(_INTERVAL, device=self.device)
            columns["low"], columns["high"] = torch.cat(
                [self.posterior.draws(part).quantile(levels, 0) for part in triples.split(50_000)], 1
            )
        return {name: values.clamp(0, 1) if self._is_binary else values for name, values in columns.items()}
