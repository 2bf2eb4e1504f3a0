"""A model's settings. Its constructor's signature is their schema."""

import functools
import inspect
from typing import Any

from pydantic import create_model

from kgx.config.schema import Config
from kgx.config.validation import Schema, unknown_setting, validate
from kgx.errors import UnknownSetting


@functools.cache
def _schema(kind: type) -> type[Schema]:
    _, *settings = inspect.signature(kind, eval_str=True).parameters.values()
    fields: dict[str, Any] = {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in settings}
    return create_model(kind.__name__, __base__=Schema, **fields)


def model_settings(config: Config, kind: type) -> dict[str, Any]:
    """The checked arguments that follow the first in the constructor, with its defaults filled in."""
    own, common = _schema(kind).model_fields, type(config.model).model_fields
    given = config.model.model_dump(exclude=common.keys() - own.keys())
    for key in given.keys() - own.keys():
        valid = [f"model.{name}" for name in own | common] + [
            f"train.{name}" for name in type(config.train).model_fields
        ]
        error = UnknownSetting(unknown_setting(f"model.{key}", given[key], valid))
        error.key = f"model.{key}"
        raise error
    return validate(_schema(kind), given, "model.").model_dump()


def with_model_defaults(config: Config, kind: type) -> Config:
    return config.with_values(model=type(config.model)(**config.model.model_dump() | model_settings(config, kind)))
