"""Uncertain graphs: predict the confidence of a triple, from facts that each have one."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgx.config.schema import Config
from kgx.data.corruption import corrupt
from kgx.data.graph import SOFT, Graph
from kgx.data.splitting import merge_repeats, spare_facts
from kgx.errors import UserError
from kgx.evaluation.confidence import Labelled, errors, errors_by_relation, ndcg_forms, reliability
from kgx.evaluation.metrics import Metrics
from kgx.evaluation.ranking import rank_end
from kgx.files import user_path
from kgx.kernels.chunks import in_parts
from kgx.kernels.known import KnownAnswers
from kgx.kernels.queries import Queries
from kgx.models.base import Model
from kgx.models.heads import Head, Uncertain
from kgx.models.heads.stacked import StackedHead
from kgx.tasks.answers import Answers
from kgx.tasks.base import Evaluation
from kgx.tasks.embedding import EmbeddingTask, model_class
from kgx.tasks.questions import Question
from kgx.training.batches import seed_for
from kgx.training.confidence import FalseHeads, FurtherExamples, Sampled, SquaredError, Supply
from kgx.training.objective import NegativeSampling
from kgx.training.stacking import fit_head

_UNCERTAINTY_PASSES = 50
_WITHHOLDING_SEED = 2**63  # which no dataset.split_seed can be


class Confidence(EmbeddingTask):
    model: Uncertain

    def __init__(self, config: Config, data: Graph, device: torch.device) -> None:
        super().__init__(config, data, device)
        self._labelled: dict[str, Labelled] = {}
        self._facts, self._confidences = data.splits["train"], data.values["train"]
        head = Head(rectified=self.settings.model.head == "rect")
        if self.settings.model.head == "stacked":
            facts, confidences = merge_repeats(data, "train")
            # A grown graph withholds the same facts and new ones, so a warm start has not seen them either.
            rows = spare_facts(data, facts, _WITHHOLDING_SEED)[
                : round(min(max(len(facts) / 25, min(len(facts) / 8, 1000)), 10_000))
            ]
            self._withheld = (facts[rows], confidences[rows]) if len(rows) else (facts, confidences)
            self._facts, self._confidences = np.delete(facts, rows, 0), np.delete(confidences, rows)
            with self._drawing(3):
                head = StackedHead(torch.tensor(self._facts), torch.tensor(self._confidences), len(data.relations))
        self.model = Uncertain(self.embedding, head).to(device)

    @classmethod
    def settle(cls, config: Config, data: Any) -> Config:
        config = super().settle(config, data)
        settings: Any = config
        name, train = config.dataset.name, settings.train
        if not data.values:
            raise UserError(f"The confidence task needs a fourth column of confidences, and {name} has none.")
        if (kind := model_class(config)).read is not Model.read or kind.calibrated:
            raise UserError(f"{config.model.name} has `read` or `calibrate`, so it needs task=link_prediction.")
        values = np.concatenate(list(data.values.values()))
        if values.min() < 0 or values.max() > 1:
            raise UserError(
                f"The confidences in {name} run from {values.min():g} to {values.max():g}, outside [0, 1]. "
                "Set dataset.rescale=minmax, log or [LOW,HIGH]; or task=link_prediction to do without them."
            )
        if (settings.model.head == "stacked") == (train.loss == "squared_error"):
            raise UserError(
                f"model.head={settings.model.head} does not go with train.loss={train.loss}. The stacked head takes a "
                "ranking loss, such as cross_entropy; logi and rect take squared_error."
            )
        if train.soft_logic and not len(data.splits.get(SOFT, ())):
            raise UserError(
                f"train.soft_logic needs a file called softlogic, of facts that rules derived. {name} has none."
            )
        if isinstance(train.teachers, list):
            return config.with_values(train={"teachers": [str(user_path(run).resolve()) for run in train.teachers]})
        return config

    def initialise(self) -> None:
        super().initialise()
        sample = torch.from_numpy(self._facts[:: len(self._facts) // 1000 + 1])
        mean = float(self._confidences.mean()) / (1 + self.settings.train.negative_weight)
        self.model.head.start(self.embedding.score_triples(sample).detach(), mean)

    def objective(self) -> NegativeSampling:
        train, facts = self.settings.train, self._tensor(self._facts)
        supplies: list[Supply] = []
        if train.loss == "squared_error":
            weight = train.negative_weight / (2 if train.head_negatives else 1)
            loss = SquaredError(self.model.head, self._tensor(self._confidences), weight)
            objective = self._sampling(facts, "tails", loss)
            if train.head_negatives:
                supplies.append(FalseHeads(self.embedding, objective.negatives, train.head_negatives, weight))
        else:
            objective = self._ranking(facts)
        if train.soft_logic and SOFT in self.graph.splits:
            soft = self._tensor(self.graph.splits[SOFT]), self._tensor(self.graph.values[SOFT])
            supplies.append(Sampled(*soft, len(soft[0]) / len(facts), train.soft_logic_weight, is_floor=True))
        if self.pool:
            triples, labels = (values.to(self.device) for values in self.pool.surest(train.pool_keep))
            supplies.append(Sampled(triples, labels, train.pool_samples, train.pool_samples * train.pool_weight))
        objective.further = FurtherExamples(self.model, supplies) if supplies else None
        if supplies and isinstance(self.model.head, StackedHead):  # their loss passes through it
            objective.between_epochs = self._calibrate
        return objective

    def finish(self) -> None:
        if not self.is_validated:
            self._calibrate()

    def _calibrate(self) -> None:
        """Fit a stacked head to the model as it stands. Other heads learn with the model."""
        if isinstance(head := self.model.head, StackedHead):
            facts, confidences = self._withheld
            false = corrupt(self.graph, facts.repeat(3, 0), self.graph.splits["train"], self._is_frequent, seed=0)
            fit_head(
                head, self.embedding, self._tensor(facts), self._tensor(confidences), self._tensor(false), self._trained
            )

    def validate(self) -> Metrics:
        self._calibrate()
        metric, rows = self.config.train.metric, self._rows("valid")
        metrics = errors(self._predicted(rows), rows, self.settings.evaluator.bins)
        metrics |= ndcg_forms(self.graph, "valid", self.rank_tails) if metric.startswith("ndcg") else {}
        if metric not in metrics:
            raise UserError(f"The validation split has no rows for train.metric={metric}. Choose another.")
        return metrics

    def evaluate(self, split: str) -> Evaluation:
        rows, bins = self._rows(split), self.settings.evaluator.bins
        predicted = self._predicted(rows)
        breakdown = {
            "calibration": reliability(predicted, rows.targets, bins),
            "relation": errors_by_relation(predicted, rows, self.graph.relations),
        }
        # The best constant for facts and as many negatives, as far as train can tell.
        constant = np.full(len(predicted), self.graph.values["train"].mean() / 2)
        baseline = errors(constant, rows, bins) | ndcg_forms(self.graph, split, self._tied_ranks)
        metrics = errors(predicted, rows, bins) | ndcg_forms(self.graph, split, self.rank_tails)
        return Evaluation(split, metrics, breakdown, baselines={"constant": baseline})

    def protocol(self) -> dict[str, Any]:
        drawn = f"drawn, {self.settings.evaluator.negatives}"
        rows = {split: self._rows(split) for split in ("valid", "test")}
        repeats = {split: int((these.is_fact & ~these.is_unseen).sum()) for split, these in rows.items()}
        counts = [f"{n:,} of {rows[split].is_fact.sum():,} {split}" for split, n in repeats.items() if n]
        return super().protocol() | {
            "negatives": {split: "the dataset's" if split in self.graph.negatives else drawn for split in rows},
            "negative_rows": {split: int((~these.is_fact).sum()) for split, these in rows.items()},
            "facts_in_train": repeats,
            "calibration_bins": self.settings.evaluator.bins,
            "remarks": f"Facts whose triple is also in train: {', '.join(counts)}." if counts else "",
        }

    def answers(self) -> Answers:
        return Answers(self.graph, self.device, self.model.score_triples, self._score_all, self._columns)

    def _score_all(self, queries: Queries) -> Tensor:
        if queries.tails:
            return self.model.score_all(queries)
        heads = torch.arange(len(self.graph.entities), device=self.device)
        rows = []
        for tail, relation in zip(queries.anchors, queries.relations, strict=True):
            triples = torch.stack(torch.broadcast_tensors(heads, relation, tail), 1)
            rows.append(in_parts(self.model.score_triples, triples))
        return torch.stack(rows)

    def _columns(self, triples: Tensor, strengths: Tensor, question: Question) -> dict[str, Tensor]:
        columns = {"score": self.model.head.bound(strengths)}
        if question.uncertainty:
            if not self.settings.model.dropout:
                raise UserError("--uncertainty needs a run that was trained with model.dropout above 0.")
            noise = torch.Generator(self.device).manual_seed(seed_for(self.config.seed, 4))
            mean, square = self.model.moments(triples, _UNCERTAINTY_PASSES, noise)
            columns["uncertainty"] = (square - mean.square()).clamp(min=0).sqrt()
        return columns

    def _rows(self, split: str) -> Labelled:
        if split not in self._labelled:
            self._labelled[split] = Labelled.of(self.graph, split, self._is_frequent)
        return self._labelled[split]

    def _predicted(self, rows: Labelled) -> np.ndarray:
        return self.model.confidences(self._tensor(rows.triples)).cpu().numpy()

    def rank_tails(self, triples: np.ndarray) -> np.ndarray:
        return rank_end(self.model, self._tensor(triples), True, self._trained, self.settings.evaluator.memory_mb)

    def _tied_ranks(self, triples: np.ndarray) -> np.ndarray:
        spans = self._trained.spans(Queries.of(self._tensor(triples), len(triples)))
        left_out = (spans.stop - spans.start).cpu().numpy()[:, None] * [1, 0]
        return (len(self.graph.entities) - left_out + 1) / 2

    @property
    def _is_frequent(self) -> bool:
        return self.settings.evaluator.negatives == "frequent"

    @cached_property
    def _trained(self) -> KnownAnswers:
        return self._index(self._tensor(self.graph.splits["train"]))
