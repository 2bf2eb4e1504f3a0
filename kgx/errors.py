"""Failures that are reported as a message, without a traceback."""

import importlib
from collections.abc import Iterable
from difflib import get_close_matches
from types import ModuleType


class KgxError(Exception):
    """A failure whose message says all that the user needs."""

    exit_status = 1


class UserError(KgxError):
    """A mistake in a command, a config or an input file. The message names the cause and the fix."""

    exit_status = 2


class UnknownSetting(UserError):
    """A `key` that the model does not have."""

    key = ""


class DivergedError(KgxError):
    """Training left the range in which its numbers mean anything."""


def suggest(name: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """A sentence that offers the valid name nearest to `name`. If none is near, it is `otherwise` or lists them all."""
    spelling = {option.lower(): option for option in known}
    if close := get_close_matches(name.lower(), spelling):
        typed = sorted(name.lower())  # a name with two letters swapped is nearer than one with a letter changed
        return f"Did you mean {spelling[max(close, key=lambda option: sorted(option) == typed)]}?"
    return f"Choose from: {', '.join(spelling.values())}." if otherwise is None else otherwise


def require(module: str, extra: str) -> ModuleType:
    """Import a module that an optional extra provides."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(f"This needs the {extra} extra. In the kgx checkout, run: pip install '.[{extra}]'") from error
