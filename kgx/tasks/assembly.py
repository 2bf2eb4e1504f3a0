"""From a config to a model. A constructor's signature is the schema of its settings."""

import functools
import inspect
from typing import Any

import torch
from pydantic import create_model

from kgx import models
from kgx.config.schema import Config, Schema, unknown_setting, validate
from kgx.errors import UserError
from kgx.models.base import Frame, Model
from kgx.training.optimizers import build_optimizer

_MOST_PAIRS = 2_000_000_000  # in a step; the kernels number them in 32 bits


@functools.cache
def _schema(name: str) -> type[Schema]:
    _, *settings = inspect.signature(models.find(name), eval_str=True).parameters.values()
    fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in settings}
    return create_model(name, __base__=Schema, **fields)


def model_settings(config: Config) -> dict[str, Any]:
    """The checked arguments of the model's constructor, with its defaults filled in."""
    schema = _schema(config.model.name)
    given = config.model.model_dump(exclude={"name", "reciprocal"})
    for key in given.keys() - schema.model_fields.keys():
        valid = [f"model.{name}" for name in (*schema.model_fields, "reciprocal")]
        valid += [f"train.{name}" for name in type(config.train).model_fields]
        raise UserError(unknown_setting(f"model.{key}", given[key], valid))
    return validate(schema, given, "model.").model_dump()


def build_model(config: Config, entities: int, relations: int) -> Model:
    """The model, with weights that are yet to be drawn or loaded."""
    frame = Frame(entities, relations, config.train.margin, config.model.reciprocal)
    return models.find(config.model.name)(frame, **model_settings(config))


def check_parts(config: Config) -> None:
    """Raise what building the model or its optimiser would raise, without the memory that either takes."""
    train: Any = config.train
    if train.batch_size * (train.negatives + 2) > _MOST_PAIRS:
        raise UserError(f"train.batch_size × train.negatives must be under {_MOST_PAIRS:,}. Lower one of them.")
    with torch.device("meta"):
        build_model(config, 1, 1)
    stand_in = torch.nn.ParameterList([torch.zeros(1, 1)])
    build_optimizer(stand_in, train.optimizer, train.optimizer_args)
