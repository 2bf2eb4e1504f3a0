"""The type and range of every setting. Defaults and meanings are in `conf/`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from kgx.errors import UserError, suggest

Auto = Literal["auto"]
Rate = Annotated[float, Field(gt=0, le=1e30)]
Share = Annotated[float, Field(ge=0, le=1)]


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_as_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[info.field_name or ""].annotation
        return str(value) if isinstance(value, bool) and bool not in (kind, *get_args(kind)) else value


class Download(Schema):
    url: str
    files: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str]
    archive: bool = False


class Synthetic(Schema):
    families: Annotated[int, Field(ge=1, le=1_000_000)]
    seed: NonNegativeInt


class DatasetConfig(Schema):
    name: str
    path: str | None = None
    encoding: str = "utf-8"
    download: Download | None = None
    synthetic: Synthetic | None = None
    sha256: str | None = None

    @property
    def is_synthetic(self) -> bool:
        return self.synthetic is not None and not self.path

    @property
    def label(self) -> str:
        return f"{self.name} (synthetic)" if self.is_synthetic else self.name

    @model_validator(mode="after")
    def _known_encoding(self) -> Self:
        try:
            b"    ".decode(self.encoding, "ignore")
        except LookupError:
            raise ValueError(f"dataset.encoding: there is no text encoding called {self.encoding!r}") from None
        return self


class ModelConfig(Schema):
    """Further keys go to the model's constructor, whose annotations are their schema."""

    model_config = ConfigDict(extra="allow")

    name: str
    dim: Annotated[int, Field(gt=0, le=2**40)] | Auto
    reciprocal: bool


class TrainConfig(Schema):
    loss: Literal["self_adversarial", "margin", "softplus", "cross_entropy"]
    margin: Annotated[float, Field(ge=0, le=10_000)]
    temperature: Annotated[float, Field(ge=0, le=10_000)]
    frequency_weights: bool
    regularizer: Literal["n3", "l3"] | None
    penalty: NonNegativeFloat

    sampler: Literal["uniform", "bernoulli"]
    negatives: PositiveInt | Auto
    shared_negatives: bool | Auto
    backward_negatives: PositiveInt | Auto | None
    self_negatives: Share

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

    metric: str
    validate_every: PositiveInt | Auto
    validate_sample: PositiveInt | None
    patience: PositiveInt | None
    checkpoint_seconds: NonNegativeFloat
    tensorboard: bool

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.loss == "cross_entropy" and self.temperature == 0:
            raise ValueError("train.temperature must be above 0 with train.loss=cross_entropy")
        if self.penalty and not self.regularizer:
            raise ValueError("train.penalty needs train.regularizer=n3 or l3")
        return self


class EvaluatorConfig(Schema):
    name: Literal["ranking"]
    split: Literal["train", "valid", "test"]
    hits: list[PositiveInt]
    memory_mb: PositiveFloat

    @property
    def metrics(self) -> list[str]:
        filtered = ["mr", "mrr", *(f"hits@{n}" for n in self.hits)]
        return [*filtered, *(f"raw_{name}" for name in filtered)]


def higher_is_better(metric: str) -> bool:
    return metric.removeprefix("raw_") != "mr"


class Config(Schema):
    """One run."""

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
        if self.train.metric not in self.evaluator.metrics:
            advice = suggest(self.train.metric, self.evaluator.metrics).removesuffix(".")
            raise ValueError(f"train.metric: the evaluator has no metric {self.train.metric!r}. {advice}")
        return self


S = TypeVar("S", bound=BaseModel)


def validate(schema: type[S], values: Any, prefix: str = "") -> S:
    """`values` as the schema, or a `UserError` about the first setting that does not fit it."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        keys = _keys(schema, values, prefix)
        raise UserError(_explain(error.errors(), keys, prefix)) from None


def _keys(schema: type[BaseModel], values: Any, prefix: str) -> list[str]:
    """The dotted names of the schema's sections and settings."""
    keys = [prefix + key for key in values or ()] if schema.model_config.get("extra") == "allow" else []
    for name, field in schema.model_fields.items():
        keys.append(prefix + name)
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Schema):
                inner = values.get(name) if isinstance(values, Mapping) else None
                keys += _keys(kind, inner if isinstance(inner, Mapping) else {}, f"{prefix}{name}.")
    return keys


def _explain(errors: list[ErrorDetails], keys: list[str], prefix: str) -> str:
    def path(error: ErrorDetails) -> list[str]:
        return [prefix + ".".join(map(str, error["loc"][: n + 1])) for n in range(len(error["loc"]))]

    first = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    if first["type"] == "value_error":
        message = str(first["ctx"]["error"])
        return message if message.endswith("?") else f"{message}."
    if first["type"] == "extra_forbidden":
        return unknown_setting(path(first)[-1], first["input"], keys)
    key = next((key for key in reversed(path(first)) if key in keys), "The config")
    if first["type"] == "missing":
        return f"{key} is missing."
    # A union fails once for each of its members.
    wanted = " or ".join(
        e["msg"].removeprefix("Input should be ").split(", unable")[0] for e in errors if key in path(e)
    )
    if first["type"] == "literal_error":
        options = [option.strip("' ") for option in wanted.replace(" or ", ",").split(",")]
        return f"{key} cannot be {first['input']!r}. {suggest(str(first['input']), options)}"
    return f"{key} cannot be {first['input']!r}: it should be {wanted or first['msg']}."


def unknown_setting(key: str, value: Any, keys: list[str]) -> str:
    while isinstance(value, Mapping) and value:
        name, value = next(iter(value.items()))
        key = f"{key}.{name}"
    misplaced = [known for known in keys if known.rpartition(".")[2] == key.rpartition(".")[2]]
    advice = suggest(key, misplaced or keys, otherwise="`kgx train --show` prints every setting.")
    return f"Unknown setting {key}. {f'Did you mean {misplaced[0]}?' if len(misplaced) == 1 else advice}"
