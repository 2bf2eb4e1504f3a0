"""The settings of each evaluator, the metrics it gives, and its protocol in a sentence."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from kgx.config.validation import Schema


def higher_is_better(metric: str) -> bool:
    return not re.match(r"(raw_)?mr$|r?mse|mae|ece", metric)


class EvaluatorConfig(Schema):
    name: str
    split: Literal["train", "valid", "test"]

    @property
    def headline(self) -> list[str]:
        """The metrics that tables show."""
        raise NotImplementedError

    @property
    def metrics(self) -> list[str]:
        return self.headline

    @property
    def default_metric(self) -> str:
        """What training and sweeps select on."""
        return self.headline[0]

    @property
    def summary(self) -> str:
        raise NotImplementedError


class RelationRanking(EvaluatorConfig):
    hits: list[PositiveInt]

    @property
    def headline(self) -> list[str]:
        return ["mr", "mrr", *(f"hits@{n}" for n in self.hits)]

    @property
    def metrics(self) -> list[str]:
        return [*self.headline, *(f"raw_{name}" for name in self.headline)]

    @property
    def default_metric(self) -> str:
        return "mrr"

    @property
    def summary(self) -> str:
        return "Each fact's relation is ranked among all, filtered unless marked raw; ties get their mean rank."


class Ranking(RelationRanking):
    memory_mb: PositiveFloat

    @property
    def summary(self) -> str:
        return "Heads and tails are ranked among all entities, filtered unless marked raw; ties get their mean rank."


class Classification(EvaluatorConfig):
    @property
    def headline(self) -> list[str]:
        return ["accuracy", "f1", "precision", "recall"]

    @property
    def summary(self) -> str:
        return "A triple is called true above its relation's threshold, which is chosen on validation."


class Confidences(EvaluatorConfig):
    ERRORS: ClassVar = "mse", "mae", "mse_positive", "mse_unseen", "mae_unseen", "mse_positive_unseen", "ece"
    FORMS: ClassVar = "ndcg", "ndcg_unseen", "ndcg_filtered", "ndcg_all"

    negatives: Literal["frequent", "uniform"]
    bins: Annotated[int, Field(ge=1, le=1000)]
    memory_mb: PositiveFloat

    @property
    def headline(self) -> list[str]:
        return ["mse", "mae", "mse_positive", "ndcg", "ece", "mse_unseen", "ndcg_unseen"]

    @property
    def metrics(self) -> list[str]:
        return [*self.ERRORS, *self.FORMS, *(f"{form}_exp" for form in self.FORMS)]

    @property
    def summary(self) -> str:
        return (
            "Errors are over the facts and as many negatives, unless marked positive. nDCG ranks each query's held-out "
            "tails among all entities, with linear gain; ties get their mean rank. Unseen leaves out triples in train."
        )


class HeldOutCells(EvaluatorConfig):
    @property
    def headline(self) -> list[str]:
        return ["rmse", "auc_pr"]

    @property
    def summary(self) -> str:
        return "A seeded tenth of all cells is the test, and a tenth of the rest validates before a refit on both."


class Matching(EvaluatorConfig):
    split: Literal["valid", "test"]
    hits: list[PositiveInt]

    @property
    def is_open(self) -> bool:
        return self.name == "open"

    @property
    def headline(self) -> list[str]:
        return [*(f"hits@{n}" for n in self.hits), "mrr"]

    @property
    def summary(self) -> str:
        return "Each held-out source is matched among the held-out targets; ties get their mean rank."


class OpenMatching(Matching):
    hidden: Annotated[float, Field(gt=0, lt=1)]

    @property
    def headline(self) -> list[str]:
        return ["f1", "precision", "recall", *super().headline]

    @property
    def summary(self) -> str:
        return "Every unlinked entity is a candidate, and links below a threshold chosen on validation are withheld."


EVALUATORS: dict[str, tuple[list[str], type[EvaluatorConfig]]] = {
    "ranking": (["link_prediction", "clustering"], Ranking),
    "relations": (["link_prediction"], RelationRanking),
    "classification": (["link_prediction"], Classification),
    "confidence": (["confidence"], Confidences),
    "cells": (["clustering"], HeldOutCells),
    "closed": (["alignment"], Matching),
    "open": (["alignment"], OpenMatching),
}
"""Each evaluator's tasks and schema."""
