"""From rows of cells to records, as people save them: a header or none, in any order, with a title above."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kgx.data.cells import TOP, BadRow, Row, file_cells, filled, frame_cells, suffix_of
from kgx.errors import UserError, suggest

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

type Source = Path | pd.DataFrame
type Columns = Sequence[str | int] | None


class Shape(NamedTuple):
    """What a table holds."""

    description: str
    headings: tuple[str, ...]  # the usual names of each column, the surest first
    numbered: bool = False  # whether a column of numbers may follow. Records then end in that number, or in NaN.
    literal: bool = False  # whether the last column is free text, which may be empty or hold the separator
    blanks: int = 0  # how many cells of a row may be empty


_HEAD = "head subject source from h s src subj lhs entity1 node1 e1 start"
_RELATION = "relation predicate relationship relationtype edgetype property rel pred edge type r p label"
_TAIL = "tail object target to t o dst obj rhs entity2 node2 e2 end"
_NUMBER = "confidence weight probability score certainty conf prob strength value rating label truth observed w c p y"
_WITHIN_A_NUMBERS_NAME = "confiden|weight|prob|score|certain"
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_PLAINLY_THE_ENDS = ("head", "tail"), ("subject", "object"), ("source", "target"), ("from", "to"), ("src", "dst")
_PLAINLY_A_HEADING = ("relation", "predicate")

FACTS = Shape("a head, a relation and a tail", (_HEAD, _RELATION, _TAIL), numbered=True)
QUERIES = FACTS._replace(description="two of a head, a relation and a tail", blanks=1)
LINKS = Shape(
    "an entity of each graph",
    ("source left entity1 graph1 kg1 e1 id1 first from src", "target right entity2 graph2 kg2 e2 id2 second to dst"),
)
ATTRIBUTES = Shape(
    "an entity, an attribute and a value",
    (f"entity {_HEAD} id", f"attribute attr key field {_RELATION}", f"value literal text {_TAIL}"),
    literal=True,
)
NAMES = Shape("a name", ("entity candidate name",))


class _Layout(NamedTuple):
    columns: list[int]  # of the shape's, then of the number if there is one
    width: int  # cells past this many must be empty
    skipped: int = 0  # rows up to and including the header
    header: Row | None = None


class Records:
    """A tuple for each row, to be read once. Cells lose only the spaces round them: `007`, `7` and `NA` all differ."""

    def __init__(self, source: Source, shape: Shape, encoding: str = "utf-8", columns: Columns = None) -> None:
        self.source, self.shape, self.encoding = source, shape, encoding
        if isinstance(source, Path):
            self._rows, self._name = file_cells(source, encoding, len(shape.headings), shape.literal), str(source)
            self._is_named = suffix_of(source) == ".parquet"  # so that the first row is a header
            self._unit = "row" if suffix_of(source) in (".xlsx", ".parquet") else "line"
        else:
            self._rows, self._name, self._is_named, self._unit = frame_cells(source), "The DataFrame", True, "row"
        self.top: list[Row] = []
        try:
            self.top.extend(islice(self._rows, TOP))
        except BadRow as error:
            raise self._failure(len(self.top), error) from error
        known = self._is_named, self._name
        self.layout = _chosen(self.top, columns, *known) if columns else _found(self.top, shape, *known)

    def __iter__(self) -> Iterator[Any]:
        layout, shape = self.layout, self.shape
        done, (*picked, last), width = layout.skipped, layout.columns, layout.width
        header = None if self._is_named else layout.header  # which text files that were joined repeat
        is_plain = len(picked) == 2 and shape == FACTS  # nearly every row of most files, so it takes a short cut
        try:
            for row in chain(self.top[layout.skipped :], self._rows):
                if is_plain and len(row) == width and row != header:
                    fact = row[picked[0]].strip(), row[picked[1]].strip(), row[last].strip(), math.nan
                    if all(fact):
                        yield fact
                        done += 1
                        continue
                if row != header and filled(row):
                    yield _record(row, layout, shape)
                done += 1
        except BadRow as error:
            raise self._failure(done, error) from error

    def _failure(self, done: int, error: BadRow) -> UserError:
        return UserError(f"{self._name}, {self._unit} {done + 1 - self._is_named}: {error}.")


def read_rows(file: Path, width: int, encoding: str) -> Iterator[Row]:
    """The rows, of at least `width` cells, in a benchmark's file of ids. A count on the first line is skipped."""
    number = 0
    try:
        for number, row in enumerate(file_cells(file, encoding, width), 1):
            if len(cells := [cell for cell in map(str.strip, row) if cell]) >= width:
                yield cells
            elif len(cells) > (number == 1):
                raise UserError(f"{file}, line {number}: expected {width} columns, but found {len(cells)}.")
    except BadRow as error:
        raise UserError(f"{file}, line {number + 1}: {error}.") from error


def parse_number(cell: str) -> float | None:
    """The number in a cell, which may have a decimal comma or a per cent sign, or be true or false."""
    match = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE](?:\+?\d{1,2}|-\d{1,3}))?) ?(%?)", cell.strip())
    return float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else _TRUTHS.get(cell.strip().lower())


def _record(row: Row, layout: _Layout, shape: Shape) -> tuple[Any, ...]:
    count = len(shape.headings)
    cells = [row[column].strip() if column < len(row) else "" for column in layout.columns]
    if shape.literal and layout.header is None:
        row, cells[-1] = row[: layout.width], " ".join(row[count - 1 :]).strip()
    if filled(row[layout.width :]) or cells[: count - shape.literal].count("") > shape.blanks:
        problem = "an empty column" if filled(row) == len(cells) else f"{filled(row)} filled column(s)"
        advice = ". dataset.columns=[1,2,3] picks three" if shape == FACTS and filled(row) > len(cells) else ""
        raise BadRow(
            f"expected {shape.description}{', then a number' * (len(cells) > count)}, but found {problem}{advice}"
        )
    if len(cells) == count:
        return (*cells, math.nan) if shape.numbered else tuple(cells)
    if (number := parse_number(cells[-1])) is None:
        raise BadRow(f"expected a number after the tail, as on the other rows, but found {cells[-1]!r}")
    return *cells[:-1], number


def _word(cell: str) -> str:
    return re.sub(r"(?<=[a-z0-9])[ _-]?(id|name|entity|uri)$|[\W_]+", "", cell.strip().lower())


def _column(row: Row, headings: str, taken: Sequence[int] = ()) -> int | None:
    words = [None if n in taken else _word(cell) for n, cell in enumerate(row)]
    return next((words.index(heading) for heading in headings.split() if heading in words), None)


def named_columns(row: Row, shape: Shape) -> list[int] | None:
    """The shape's columns, if the row is a header. Of facts, the relation's name or both ends' names may be enough."""
    columns: list[Any] = []
    for headings in shape.headings:
        columns.append(_column(row, headings, columns))
    if None not in columns:
        return columns
    if shape.numbered and _names_both_ends(row):
        rest = [n for n, cell in enumerate(row) if cell.strip() and n not in (*columns, _column(row, _NUMBER))]
        return [columns[0], rest[0], columns[2]] if len(rest) == 1 else None
    return [0, 1, 2] if shape.numbered and len(row) in (3, 4) and _word(row[1]) in _PLAINLY_A_HEADING else None


def _names_both_ends(row: Row) -> bool:
    return any({*pair} <= set(map(_word, row)) for pair in _PLAINLY_THE_ENDS)


def may_hide_a_header(source: Source, encoding: str) -> bool:
    """Whether the first record could be a header in unknown words."""
    if not isinstance(source, Path) or suffix_of(source) in (".parquet", ".nt"):
        return False
    return not any(named_columns(row, FACTS) for row in islice(file_cells(source, encoding, 3), TOP))


def _numbers(rows: list[Row], column: int) -> list[float] | None:
    """The column's numbers, if most rows have one there."""
    cells = [parse_number(row[column]) if column < len(row) else None for row in rows if filled(row)]
    numbers = [cell for cell in cells if cell is not None]
    return numbers if 2 * len(numbers) > len(cells) else None


def _found(top: list[Row], shape: Shape, has_header: bool, name: str) -> _Layout:
    count, first = len(shape.headings), None  # first: the first row that could be a record
    for n, row in enumerate(top[:1] if has_header else top):
        if columns := named_columns(row, shape):
            middle = row[columns[count // 2]]
            is_used = not has_header and any(middle in other and other != row for other in top)  # in a graph of letters
            is_plain = shape.numbered and (_word(middle) in _PLAINLY_A_HEADING or _names_both_ends(row))
            if not is_used and (first is None or (is_plain and _is_title(top[:n], top[n + 1 :]))):
                of_values = _number_column(top, n, columns, name) if shape.numbered else []
                return _Layout(columns + of_values, len(row), n + 1, row)
            if not is_used and is_plain:
                raise UserError(f"{name}, line {n + 1}: this looks like a header, but facts stand above it.")
        elif first is None and shape.numbered and _names_both_ends(row):
            raise UserError(f"{name}: the header does not say which column is the relation. Set dataset.columns.")
        if first is None and filled(row) >= count - shape.blanks:
            first = n
    # A sheet may start in any column.
    start = 0 if shape.blanks else min((_indent(row) for row in top if filled(row)), default=0)
    below = top[(first or 0) + 1 :]
    number = start + count
    has_numbers = shape.numbered and bool(_numbers(below, number) if any(map(filled, below)) else _numbers(top, number))
    columns = list(range(start, number + has_numbers))
    if has_header or (has_numbers and first is not None and _is_heading(top[first], number)):
        return _Layout(columns, columns[-1] + 1, (first or 0) + 1, top[first or 0])
    return _Layout(columns, columns[-1] + 1)


def _indent(row: Row) -> int:
    return next(n for n, cell in enumerate(row) if cell.strip())


def _is_heading(row: Row, column: int) -> bool:
    return (
        column < len(row)
        and row[column].strip()[:1].isalpha()
        and row[column].strip().lower() not in ("nan", "na", *_TRUTHS)
    )


def _is_title(above: list[Row], below: list[Row]) -> bool:
    """A line or two, which share no name with the rows below."""
    words = {cell.strip() for row in above for cell in row if cell.strip()}
    return sum(filled(row) > 2 for row in above) <= 2 and not words & {cell.strip() for row in below for cell in row}


def _number_column(top: list[Row], line: int, named: list[int], name: str) -> list[int]:
    """The column that a header gives for numbers, if any. It says which columns it leaves out."""
    header, numbers = top[line], {n: _numbers(top[line + 1 :], n) for n in range(len(top[line])) if n not in named}
    others = [n for n in numbers if header[n].strip()]
    number = _column(header, _NUMBER, named)
    if number is None or (_word(header[number]) in ("label", "value") and not numbers[number]):
        number = next((n for n in others if numbers[n] and re.search(_WITHIN_A_NUMBERS_NAME, _word(header[n]))), None)
    if number is None and len(others) == 1 and (values := numbers[others[0]]):
        number = others[0] if 0 <= min(values) <= max(values) <= 1 else None
    if unused := [header[n].strip() for n in others if n != number]:
        log.info("%s: leaving out the column(s) %s. dataset.columns picks others.", name, ", ".join(unused))
    return [] if number is None else [number]


def _chosen(top: list[Row], columns: Sequence[str | int], has_header: bool, name: str) -> _Layout:
    """The layout for `dataset.columns`: headings, or places that count from 1."""
    wanted = {column.strip().lower() for column in columns if isinstance(column, str)}

    def headings(n: int) -> list[str]:
        return [cell.strip().lower() for cell in top[n]]

    if wanted:
        line = max(range(len(top)), key=lambda n: (len(wanted & set(headings(n))), filled(top[n])), default=None)
        for missing in wanted - set(() if line is None else headings(line)):
            raise UserError(f"{name} has no column {missing!r}. {suggest(missing, top[line or 0] if top else ())}")
    else:
        first = next((n for n, row in enumerate(top) if filled(row) > 2), None)
        line = 0 if has_header else first if first is not None and named_columns(top[first], FACTS) else None
    places = [c - 1 if isinstance(c, int) else headings(line or 0).index(c.strip().lower()) for c in columns]
    if len(set(places)) < len(places):
        raise UserError("dataset.columns names one column twice.")
    labels = [
        n for n in range(max(map(len, top), default=0)) if n not in places and {*(_numbers(top, n) or ())} == {1, -1}
    ]
    places += labels[: 4 - len(places)]  # leaving that out would make facts of false triples
    # A row may have any number of further cells, unless a header says how many.
    return _Layout(places, 1 << 30) if line is None else _Layout(places, len(top[line]), line + 1, top[line])
