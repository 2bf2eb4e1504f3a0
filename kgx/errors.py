"""Failures that are reported as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class KgxError(Exception):
    """A failure whose message says all that the user needs."""

    exit_status = 1


class UserError(KgxError):
    """A mistake in a command, a config or an input file. The message names the cause and the fix."""

    exit_status = 2


class DivergedError(KgxError):
    """Training left the range in which its numbers mean anything."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to `name`, or all of them when none is near."""
    spelling = {option.lower(): option for option in known}
    nearest = get_close_matches(name.lower(), spelling, n=1)
    return f"Did you mean {spelling[nearest[0]]}?" if nearest else f"Choose from: {', '.join(spelling.values())}."
