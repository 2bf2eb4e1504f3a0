"""What makes two runs the same run."""

import hashlib
import json
import re

from kgx.config.overrides import Settings, flatten
from kgx.config.schema import Config
from kgx.files import slug

_INCIDENTAL = re.compile(
    r"(out|device|threads|recipe|dataset\.(?!sha256).*|evaluator\.(split|memory_mb)|train\.(checkpoint_seconds|tensorboard))"
)
_OFF = "train.reverse_negatives", 0  # stored runs that lack this key keep their names


def defining(config: Config) -> Settings:
    """The settings that decide the result, the data's hash among them. The others may change when a run resumes."""
    settings = flatten(config.model_dump())
    return {key: value for key, value in settings.items() if not _INCIDENTAL.fullmatch(key) and (key, value) != _OFF}


def differences(old: Config, new: Config) -> list[str]:
    before, after = defining(old), defining(new)
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    for key, cause in (
        ("dataset.sha256", "the data"),
        ("task", "the task"),
        ("model.name", "the model"),
    ):  # the rest follows from these
        if key in changed:
            return [cause]
    return [f"{key} ({before.get(key)} there, {after.get(key)} here)" for key in changed]


def digest_of(settings: Settings) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def run_name(config: Config) -> str:
    return slug(config.dataset.name, config.model.name, digest_of(defining(config))[:10])
