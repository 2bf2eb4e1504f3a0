"""kgx: a fast experiment runner for knowledge-graph embeddings. The verbs are those of `kgx.api`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgx.errors import DivergedError, KgxError, UserError
from kgx.version import VERSION as __version__

if TYPE_CHECKING:
    from kgx.api import evaluate, export, load, predict, report, reproduce, resolve, sweep, train

__all__ = [
    "DivergedError",
    "KgxError",
    "UserError",
    "__version__",
    "evaluate",
    "export",
    "load",
    "predict",
    "report",
    "reproduce",
    "resolve",
    "sweep",
    "train",
]


def __getattr__(name: str) -> Any:
    """The verbs are imported at first use, so that `kgx --help` need not wait for them."""
    if name not in __all__:
        raise AttributeError(f"module 'kgx' has no attribute {name!r}")
    return getattr(import_module("kgx.api"), name)


def __dir__() -> list[str]:
    return __all__
