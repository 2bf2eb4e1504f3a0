"""Reading facts from text files, as benchmarks ship them and as people save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kgx.data.graph import Fact, Graph
from kgx.errors import UserError

_STEMS = {"train": ("train", "training"), "valid": ("valid", "val", "dev", "validation"), "test": ("test", "testing")}
_SUFFIXES = ("", ".txt", ".tsv", ".csv")
_SEPARATORS = "\t;,| "
_TOP = 50  # lines that decide the separator, and among which a header may stand
_PLAINLY_A_HEADING = ("relation", "predicate")
_COLUMN_NAMES = (
    {"head", "subject", "source", "from", "h", "s", "src", "subj", "lhs", "entity1", "node1"},
    {"relation", "predicate", "property", "relationship", "edge", "type", "label", "r", "p", "rel", "pred"},
    {"tail", "object", "target", "to", "t", "o", "dst", "obj", "rhs", "entity2", "node2"},
)


class _Layout(NamedTuple):
    separator: str
    skipped: int = 0  # lines up to and including the header
    header: list[str] | None = None
    columns: tuple[int, ...] = (0, 1, 2)


def read_folder(folder: Path, encoding: str = "utf-8") -> Graph:
    """The graph in a folder of train, valid and test files."""
    files = {split: _find(folder, split) for split in _STEMS}
    graph = Graph.from_facts({split: read_facts(file, encoding) for split, file in files.items()})
    for split, file in files.items():
        if len(graph.splits[split]) == 0:
            raise UserError(f"{file} holds no facts. Each line should be a head, a relation and a tail.")
    first = graph.splits["train"][0]
    if all((triples[0] == first).all() for triples in graph.splits.values()) and len(graph.splits["train"]) > 1:
        names = graph.entities[first[0]], graph.relations[first[1]], graph.entities[first[2]]
        if (graph.splits["train"][1:, 1] != first[1]).all():
            raise UserError(
                f"Every file in {folder} starts with {', '.join(names)}, which looks like a header. "
                "Remove it, or name the columns head, relation and tail."
            )
    return graph


def _find(folder: Path, split: str) -> Path:
    wanted = {stem + suffix for stem in _STEMS[split] for suffix in _SUFFIXES}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in wanted and path.is_file())
    if not found:
        raise UserError(f"{folder} has no {split} file. It needs train, valid and test, as .txt, .tsv or .csv.")
    if len(found) > 1:
        raise UserError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one {split} file.")
    return found[0]


def read_facts(file: Path, encoding: str = "utf-8") -> Iterator[Fact]:
    """A file's facts. Cells lose the spaces round them, and nothing else: `007`, `7` and `NA` are three names."""
    try:
        with file.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="") as text:
            top = list(islice(text, _TOP))
            layout = _layout(file, top)
            text.seek(0)
            yield from _facts(file, islice(text, layout.skipped, None), layout)
    except UnicodeError as error:
        raise UserError(f"{file} is not {encoding} text. Name its encoding, as in dataset.encoding=utf-16.") from error


def _reader(lines: Iterable[str], separator: str) -> Any:
    quoting: Any = csv.QUOTE_NONE if separator in "\t " else csv.QUOTE_MINIMAL  # in TSV, quotes are data
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)


def _layout(file: Path, top: list[str]) -> _Layout:
    tables: dict[str, list[list[str]]] = {
        separator: [next(_reader([line[:10_000]], separator), []) for line in top] for separator in _SEPARATORS
    }

    def fit(separator: str) -> tuple[bool, bool, int, bool]:
        widths = [_filled(row) for row in tables[separator] if _filled(row)]
        splits_most = 2 * sum(width > 1 for width in widths) >= len(widths) and max(widths, default=0) > 2
        # Names hold spaces far more often than spaces separate them.
        return splits_most and separator != " ", separator == "\t" and splits_most, widths.count(3), splits_most

    separator = max(_SEPARATORS, key=fit)
    rows, above = tables[separator], 0  # above: rows that could be facts
    for number, row in enumerate(rows, 1):
        if columns := _named_columns(row):
            relation = row[columns[1]]
            is_used = any(relation in other and other != row for other in rows)  # as `r` is, in a graph of letters
            if not above and not is_used:
                return _Layout(separator, number, row, columns)
            if not is_used and relation.strip().lower() in _PLAINLY_A_HEADING:
                raise UserError(f"{file}, line {number}: this looks like a header, but facts stand above it.")
        above += _filled(row) >= 3
    return _Layout(separator)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _named_columns(row: list[str]) -> tuple[int, ...] | None:
    words = [re.sub(r"(?<=[a-z])[ _-]?(id|name|entity)$|[\W_]+", "", cell.strip().lower()) for cell in row]
    places = [[n for n, word in enumerate(words) if word in names] for names in _COLUMN_NAMES]
    if all(len(found) == 1 for found in places):
        return tuple(found[0] for found in places)
    return (0, 1, 2) if len(words) == 3 and words[1] in _PLAINLY_A_HEADING else None


def _facts(file: Path, lines: Iterable[str], layout: _Layout) -> Iterator[Fact]:
    reader, header = _reader(lines, layout.separator), layout.header
    h, r, t = layout.columns
    width, done = max(h, r, t) + 1, 0
    try:
        for row in reader:
            fits = len(row) == width or (len(row) > width and not _filled(row[width:]))
            if reader.line_num > done + 1 or (fits and row[width - 1].endswith("\n")):
                raise csv.Error("a quote opens here and does not close on the line")
            if fits and all(fact := (row[h].strip(), row[r].strip(), row[t].strip())):
                if row != header:  # joined files repeat it
                    yield fact
            elif _filled(row):
                problem = f"{_filled(row)} filled column(s)" if _filled(row) != 3 else "an empty column"
                raise csv.Error(f"expected a head, a relation and a tail, but found {problem}")
            done += 1
    except csv.Error as error:
        raise UserError(f"{file}, line {layout.skipped + done + 1}: {error}.") from error
