"""What a trained model can be asked."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches

from kgx.errors import UserError

Pattern = tuple[str | None, str | None, str | None]
"""A head, a relation and a tail, with None for what is asked."""

_MOST_COMPARED = 100_000  # names, when looking for the closest


@dataclass(frozen=True)
class Question:
    patterns: Sequence[Pattern] = ()
    top: int | None = None  # answers to each
    candidates: Sequence[str] | None = None  # the only answers allowed
    known: bool = False  # whether known facts may be answers
    neighbours: Sequence[str] = ()
    uncertainty: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and (not isinstance(self.top, int) or self.top < 1):
            raise UserError(f"--top must be a whole number of at least 1, not {self.top!r}.")

    def refuse(self, task: str, *options: str) -> None:
        for field in fields(self):
            if field.name in options and getattr(self, field.name) != field.default:
                raise UserError(f"--{field.name} does not apply to {task}.")


class Ids(dict[str, int]):
    """Ids by name. An unknown name is an error that offers the closest."""

    def __init__(self, kind: str, names: Iterable[str]) -> None:
        super().__init__((name, n) for n, name in enumerate(names))
        self.kind = kind

    def __missing__(self, name: str) -> int:
        if (composed := unicodedata.normalize("NFC", str(name))) in self:
            return self[composed]
        wanted = str(name).strip().casefold()
        spelling = {known.casefold(): known for known in self}
        holding = sorted((known for known in spelling if wanted in known), key=len)[:3]
        alike = [known for known in spelling if abs(len(known) - len(wanted)) < 4][:_MOST_COMPARED]
        closest = list(dict.fromkeys([*get_close_matches(wanted, alike), *holding]))[:3]
        advice = f" The closest: {', '.join(spelling[known] for known in closest)}." if closest else ""
        raise UserError(f"The run has no {self.kind} {name!r}.{advice}")
