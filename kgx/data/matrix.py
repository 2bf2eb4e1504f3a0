"""A table with a row a thing and a column a feature, as the facts (thing, has, feature) with their values."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from kgx.data.cells import TOP, BadRow, Row, file_cells, filled, frame_cells
from kgx.data.tables import FACTS, Source, named_columns, parse_number
from kgx.errors import UserError

RELATION = "has"
_MISSING = "", "na", "nan", "n/a", "?"


def _rows(source: Source, encoding: str) -> Iterator[Row]:
    if isinstance(source, Path):
        return file_cells(source, encoding, 3)
    return frame_cells(
        source.reset_index(names="") if source.index.dtype.kind == "O" and source.index.nlevels == 1 else source
    )


def matrix_header(source: Source, encoding: str) -> int | None:
    """If the source is a matrix, the row of its features. That has an empty corner, or more columns than facts have."""
    try:
        top = list(islice(_rows(source, encoding), TOP))
    except BadRow:
        return None
    line = next((n for n, row in enumerate(top) if filled(row[1:]) > 1), None)
    if line is None or named_columns(top[line], FACTS) or (top[line][0].strip() and filled(top[line]) < 5):
        return None
    body = [row for row in top[line + 1 :] if filled(row)]
    cells = [cell for row in body for cell in row[1:] if cell.strip().lower() not in _MISSING]
    is_numeric = sum(parse_number(cell) is not None for cell in cells) > 0.9 * len(cells)
    # Facts in ids are numbers throughout too, and may have pandas' row numbers before them.
    is_numbered = [row[0].strip() for row in body] == [*map(str, range(len(body)))]
    has_corner = not top[line][0].strip() and (not is_numbered or filled(top[line]) > 4)
    return line if is_numeric and (has_corner or any(parse_number(row[0]) is None for row in body)) else None


def matrix_records(source: Source, line: int, encoding: str) -> Iterator[tuple[str, str, str, float]]:
    """An empty cell is unobserved."""
    rows, name = _rows(source, encoding), source if isinstance(source, Path) else "The DataFrame"
    features, number = [cell.strip() for cell in next(islice(rows, line, None))[1:]], line + 1
    try:
        for row in rows:
            for n, cell in enumerate(row[1:]):
                if cell.strip().lower() not in _MISSING:
                    if (value := parse_number(cell)) is None or not (row[0].strip() and filled(features[n : n + 1])):
                        raise BadRow(f"expected a name and then a number under each heading, but found {cell!r}")
                    yield row[0].strip(), RELATION, features[n], value
            number += 1
    except BadRow as error:
        raise UserError(f"{name}, line {number + 1}: {error}.") from error
