"""The type and range of every setting of a run, task by task. Defaults and meanings are in `conf/`."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    create_model,
    model_validator,
)

from kgx.config.dataset import DatasetConfig, TaskName
from kgx.config.evaluators import EVALUATORS, EvaluatorConfig
from kgx.config.validation import Auto, Rate, Schema, Share, validate
from kgx.errors import UserError, suggest

Margin = Annotated[float, Field(ge=0, le=10_000)]


class ModelConfig(Schema):
    """Further keys go to the model's constructor, whose annotations are their schema."""

    model_config = ConfigDict(extra="allow")

    name: str


class EmbeddingModel(ModelConfig):
    dim: Annotated[int, Field(gt=0, le=2**40)] | Auto
    target: str | None  # the class of a user's own model
    reciprocal: bool
    dropout: Annotated[float, Field(ge=0, lt=1)]


class ConfidenceModel(EmbeddingModel):
    head: Literal["logi", "rect", "stacked"]


class AlignmentModel(ModelConfig):
    names: bool
    attributes: bool


class TrainConfig(Schema):
    metric: str
    checkpoint_seconds: NonNegativeFloat
    tensorboard: bool


class EmbeddingTraining(TrainConfig):
    loss: Literal["self_adversarial", "margin", "softplus", "cross_entropy"]
    margin: Margin
    temperature: Margin
    frequency_weights: bool
    regularizer: Literal["n2", "n3", "l3", "dura"] | None
    penalty: NonNegativeFloat | Auto
    relation_prediction: NonNegativeFloat | Auto

    sampler: Literal["uniform", "bernoulli"]
    negatives: PositiveInt | Literal["auto", "all"]
    shared_negatives: bool | Auto
    backward_negatives: PositiveInt | Auto | None
    self_negatives: Share
    reverse_negatives: Share = 0.0
    frequent_negatives: Share | Auto
    typed_negatives: Share
    importance: Annotated[float, Field(ge=0, lt=1)] | Auto

    bfloat16: bool
    optimizer: str
    optimizer_args: dict[str, Any]
    lr: Rate | Auto
    relative_lr: Rate
    schedule: Literal["constant", "linear", "cosine", "step", "restart"]
    decay_start: Share
    warmup: Share

    batch_size: PositiveInt | Auto
    epochs: PositiveInt | Auto
    max_steps: PositiveInt | None

    warm_start: str | None
    refit: bool

    validate_every: PositiveInt | Auto
    validate_sample: PositiveInt | None
    patience: PositiveInt | None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.loss == "cross_entropy" and self.temperature == 0:
            raise ValueError("train.temperature must be above 0 with train.loss=cross_entropy")
        if self.typed_negatives and (self.shared_negatives is True or self.negatives == "all"):
            raise ValueError("train.typed_negatives needs train.shared_negatives=false")
        if self.penalty and not self.regularizer:
            raise ValueError("train.penalty needs a train.regularizer, such as n3")
        return self


class ConfidenceTraining(EmbeddingTraining):
    loss: Literal["squared_error", "self_adversarial", "margin", "softplus", "cross_entropy"]  # type: ignore[assignment]
    negative_weight: NonNegativeFloat
    head_negatives: Annotated[int, Field(ge=0, le=1000)]
    soft_logic: bool
    soft_logic_weight: NonNegativeFloat

    semi_supervised: bool
    teachers: Annotated[int, Field(ge=1, le=100)] | Annotated[list[str], Field(min_length=1)]
    passes: Annotated[int, Field(ge=1, le=1000)]
    pool_size: Annotated[int, Field(ge=1, le=1000)]
    pool_keep: Annotated[float, Field(gt=0, le=1)]
    pool_samples: Annotated[float, Field(gt=0, le=1000)]
    pool_weight: PositiveFloat


class AlignmentTraining(TrainConfig):
    epochs: PositiveInt
    batch_size: PositiveInt
    negatives: Annotated[int, Field(ge=1, le=1000)]
    margin: Margin
    lr: Rate
    iterations: NonNegativeInt


class ClusteringTraining(TrainConfig):
    world: Literal["auto", "closed", "open", "given"]
    negatives: Annotated[int, Field(ge=1, le=1000)]
    epochs: PositiveInt | Auto
    max_steps: PositiveInt | None
    chains: Annotated[int, Field(ge=1, le=1000)]
    samples: PositiveInt
    refit: bool


class Config(Schema):
    """One run. `validate_config` narrows its sections to those of its task and its evaluator."""

    task: TaskName
    dataset: DatasetConfig
    model: ModelConfig
    train: TrainConfig
    evaluator: EvaluatorConfig
    recipe: str
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    device: str
    threads: Annotated[int, Field(ge=1, le=1024)] | None
    out: Annotated[str, Field(min_length=1)] | None

    @model_validator(mode="after")
    def _known_metric(self) -> Self:
        if self.train.metric not in ("auto", *self.evaluator.metrics):
            advice = suggest(self.train.metric, self.evaluator.metrics).removesuffix(".")
            raise ValueError(f"train.metric: the evaluator has no metric {self.train.metric!r}. {advice}")
        return self

    def with_values(self, **sections: Any) -> Self:
        """A copy in which each dictionary is laid over its section, and each other value replaces its own."""
        for name, value in sections.items():
            if isinstance(value, dict):
                sections[name] = getattr(self, name).model_copy(update=value)
        return self.model_copy(update=sections)


_SECTIONS: dict[str, tuple[type[ModelConfig], type[TrainConfig]]] = {
    "link_prediction": (EmbeddingModel, EmbeddingTraining),
    "confidence": (ConfidenceModel, ConfidenceTraining),
    "clustering": (ModelConfig, ClusteringTraining),
    "alignment": (AlignmentModel, AlignmentTraining),
}


@functools.cache
def _schema(task: str, evaluator: str) -> type[Config]:
    if task not in _SECTIONS:
        raise UserError(f"Unknown task {task!r}. {suggest(task, _SECTIONS)}")
    fitting = [name for name, (judged, _) in EVALUATORS.items() if task in judged]
    if evaluator not in fitting:
        raise UserError(f"evaluator={evaluator} does not judge the {task} task. Choose from: {', '.join(fitting)}.")
    model, train = _SECTIONS[task]
    return create_model("Config", __base__=Config, model=model, train=train, evaluator=EVALUATORS[evaluator][1])


def setting_names() -> set[str]:
    """Every task's and evaluator's, apart from the settings of single models."""
    schemas: list[tuple[str, type[Schema]]] = [("dataset", DatasetConfig)]
    schemas += [pair for sections in _SECTIONS.values() for pair in zip(("model", "train"), sections, strict=True)]
    schemas += [("evaluator", schema) for _, schema in EVALUATORS.values()]
    names = {f"{section}.{key}" for section, schema in schemas for key in schema.model_fields}
    return names | Config.model_fields.keys() - {"train"}


def validate_config(tree: Mapping[str, Any]) -> Config:
    evaluator = tree["evaluator"]
    return validate(_schema(str(tree["task"]), str(evaluator["name"])), tree)
