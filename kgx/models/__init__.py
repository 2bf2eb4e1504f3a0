"""One short file a model. A model is found by its name: `mtranse` is the class `MTransE` in `mtranse.py`."""

import importlib
import pkgutil

from kgx.errors import UserError, suggest
from kgx.models.base import Model


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name != "base")


def find(name: str) -> type[Model]:
    """The model of that name. Nothing outside this package is ever imported."""
    if name not in names():
        raise UserError(f"Unknown model {name!r}. {suggest(name, names())}")
    members = vars(importlib.import_module(f"{__name__}.{name}"))
    return next(member for key, member in members.items() if key.lower() == name.replace("_", ""))
