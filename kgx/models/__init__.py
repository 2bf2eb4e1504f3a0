"""One short file a model. A model is found by its name: `mtranse` is the class `MTransE` in `mtranse.py`."""

import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Any

from kgx.errors import UserError, suggest


def names(package: ModuleType = sys.modules[__name__]) -> list[str]:
    return sorted(
        module.name for module in pkgutil.iter_modules(package.__path__) if module.name != "base" and not module.ispkg
    )


def find(name: str, package: ModuleType = sys.modules[__name__]) -> Any:
    """The model of that name. Nothing outside the package is ever imported."""
    if name not in names(package):
        raise UserError(f"Unknown model {name!r}. {suggest(name, names(package))}")
    members = vars(importlib.import_module(f"{package.__name__}.{name}"))
    return next(member for key, member in members.items() if key.lower() == name.replace("_", ""))
