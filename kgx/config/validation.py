"""What every schema is built on, and how a value that does not fit one is explained."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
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


def validate[S: BaseModel](schema: type[S], values: Any, prefix: str = "") -> S:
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
