"""From the options of `predict` to the table of a run's answers."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from kgx.data.tables import FACTS, LINKS, NAMES, QUERIES, Records, Shape
from kgx.errors import UserError
from kgx.files import user_path
from kgx.reports.formats import Table
from kgx.runs.stored import Run
from kgx.tasks.devices import memory_errors
from kgx.tasks.questions import Pattern, Question


def answers_table(
    run: Run,
    *,
    head: str | None = None,
    relation: str | None = None,
    tail: str | None = None,
    source: str | None = None,
    target: str | None = None,
    queries: Any = None,
    triples: Any = None,
    neighbours: str | None = None,
    candidates: Any = None,
    encoding: str = "utf-8",
    **options: Any,
) -> Table:
    """`queries`, `triples` and `candidates` are each a file, a DataFrame or a list."""
    head, tail = source if head is None else head, target if tail is None else tail
    single: list[Pattern] = [(head, relation, tail)] if (head, relation, tail) != (None, None, None) else []
    given = [bool(single), queries is not None, triples is not None, neighbours is not None]
    is_alignment = run.config.task == "alignment"
    if sum(given) > 1:
        raise UserError(
            "Ask one thing at a time: --head, --relation and --tail; --queries; --triples; or --neighbours."
        )
    if not any(given) and not is_alignment:
        raise UserError("Nothing is asked. Give --head and --relation, or see `kgx predict --help`.")
    patterns = single
    if queries is not None and is_alignment:
        patterns = [(row[0], None, None) for row in _rows(queries, NAMES, encoding)]
    elif queries is not None:
        patterns = [_with_blanks(row) for row in _rows(queries, QUERIES, encoding)]
    elif triples is not None and is_alignment:
        patterns = [(source, None, target) for source, target in _rows(triples, LINKS, encoding)]
    elif triples is not None:
        patterns = _rows(triples, FACTS, encoding)
    allowed = None if candidates is None else [row[0] for row in _rows(candidates, NAMES, encoding)]
    question = Question(patterns, candidates=allowed, neighbours=() if neighbours is None else [neighbours], **options)
    with memory_errors():
        rows = run.task.predict(question) if patterns or question.neighbours or not any(given) else []
    return Table(
        rows, {key for row in rows[:1] for key, value in row.items() if isinstance(value, float)}, wraps={"evidence"}
    )


def _rows(source: Any, shape: Shape, encoding: str) -> list[Any]:
    width = len(shape.headings)
    if isinstance(source, str | PathLike):
        source = user_path(source)
    elif not hasattr(source, "columns"):
        rows = [tuple(row) if isinstance(row, Iterable) and not isinstance(row, str) else (row,) for row in source]
        if any(len(row) != width for row in rows):
            raise UserError(f"Each item of the list should be {shape.description}.")
        return rows
    return [record[:width] for record in Records(source, shape, encoding)]


def _with_blanks(row: Iterable[str | None]) -> Pattern:
    head, relation, tail = (None if name in ("", "?") else name for name in row)
    return head, relation, tail
