"""One short file a model. A model is found by its name: `mtranse` is the class `MTransE` in `mtranse.py`."""

import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Any

from kgx.errors import UserError, suggest
from kgx.models.base import Model


def names(package: ModuleType = sys.modules[__name__]) -> list[str]:
    return sorted(
        module.name
        for module in pkgutil.iter_modules(package.__path__)
        if module.name not in ("base", "matrices") and not module.ispkg
    )


def imported(target: str) -> type[Model]:
    """A user's own model, named as `package.module:Class`. Importing it runs its code."""
    try:
        kind = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot import model.target={target}: {error}. Install it, or add it to PYTHONPATH."
        ) from error
    if not (isinstance(kind, type) and issubclass(kind, Model)):
        raise UserError(f"model.target={target} is not a subclass of kgx.models.base.Model.")
    return kind


def find(name: str, package: ModuleType = sys.modules[__name__]) -> Any:
    """The model of that name. Nothing outside the package is ever imported."""
    if name not in names(package):
        raise UserError(f"Unknown model {name!r}. {suggest(name, names(package))}")
    members = vars(importlib.import_module(f"{package.__name__}.{name}"))
    return next(member for key, member in members.items() if key.lower() == name.replace("_", ""))
