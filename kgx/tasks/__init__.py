"""What is learned and how it is judged. A task joins data, a model, a way to fit it and an evaluator."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kgx.tasks.base import Task


def find(name: str) -> type[Task]:
    """`link_prediction` is the class `LinkPrediction` in the module of that name."""
    return getattr(import_module(f"{__name__}.{name}"), name.title().replace("_", ""))
