"""Reading and writing `key=value` overrides, in Hydra's grammar."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Quote, QuotedString
from hydra.errors import HydraException

from kgx.errors import UserError
from kgx.files import user_path

MOST_TRIALS = 100_000

Settings = dict[str, Any]
"""Values by dotted key, such as {"model": "transe", "model.dim": 200}."""

_PATHS = (
    "dataset",
    "dataset.path",
    "train.warm_start",
    "out",
)  # taken as typed: the grammar rejects or misreads many file names
_LISTS = "evaluator.hits", "dataset.columns", "dataset.rescale", "train.teachers"
_BARE_WORD = r"(?!(true|false|null|inf|nan)$)[a-z_][\w.@:-]*"
_VERBATIM = ("dataset.download.url",)


class Choices(list[Any]):
    """The values that a sweep tries for one key."""


@dataclass(frozen=True)
class Interval:
    """The range in which an adaptive search looks for one key. With whole-number ends, it tries whole numbers."""

    low: float
    high: float
    log: bool = False


def parse(arguments: Iterable[str]) -> Settings:
    """Settings from command-line words. `a,b` and `range(...)` give `Choices`; of a repeated key the last counts."""
    settings: Settings = {}
    for argument in arguments:
        match = re.fullmatch(r"\+{0,2}([^\W\d][\w.@-]*)=(.*)", argument, re.DOTALL)
        if not match:
            raise UserError(f"Cannot read {argument!r}. A setting is written key=value, as in model.dim=200.")
        key, text = match.groups()
        settings[key] = _path(key, text) if key in _PATHS else text if key in _VERBATIM else _value(key, text)
    return settings


def _path(key: str, text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if key != "out" and "," in text and not user_path(text).exists():
        return Choices(part.strip() for part in text.split(","))
    return text


def _value(key: str, text: str) -> Any:
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
        value = override.value()
        if isinstance(value, IntervalSweep):
            return Interval(cast(float, value.start), cast(float, value.end), "log" in value.tags)
        if override.is_sweep_override():
            return Choices(map(_as_typed, islice(override.sweep_iterator(), MOST_TRIALS + 1)))
        return value
    except (HydraException, ValueError) as error:
        raise UserError(f"Cannot read the value in {key}={text}. Write a number, a word, [a,b] or a,b,c.") from error


def _as_typed(value: Any) -> Any:
    """A quoted string's text, or a number without the rounding error that `range` adds up."""
    return float(f"{value:.15g}") if isinstance(value, float) else getattr(value, "text", value)


def as_axis(key: str, value: Any) -> Any:
    """In a grid a list is the values to try. Where the key itself takes a list, that needs a list of lists."""
    if not isinstance(value, list) or (key in _LISTS and not any(isinstance(item, list) for item in value)):
        return value
    return Choices(value)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Settings:
    """{"train": {"lr": 1}} as {"train.lr": 1}."""
    flat: Settings = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) and value else {prefix + key: value}
    return flat


def spell(key: str, value: Any) -> str:
    """The override that `parse` reads back as this value."""
    if isinstance(value, str) and (key in _PATHS + _VERBATIM or re.fullmatch(_BARE_WORD, value, re.IGNORECASE)):
        return f"{key}={value}"
    return f"{key}={_literal(value)}"


def _literal(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_literal, value))}]"
    return QuotedString(value, Quote.double).with_quotes() if isinstance(value, str) else json.dumps(value)
