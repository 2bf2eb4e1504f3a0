"""The cells of a file, row by row, whatever its format. Every cell is text, with its accents composed (NFC)."""

import csv
import gzip
import logging
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO
from unicodedata import normalize

from kgx.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

Row = list[str]

TOP = 50  # lines that decide the separator, and among which a header may stand
LONGEST_LINE = 1_000_000  # characters
SUFFIXES = ("", ".txt", ".tsv", ".tab", ".csv", ".nt", ".parquet", ".xlsx")
_OTHER_FORMATS = r"\.(jsonl?|ndjson|xls|ods|zip|tar|ttl|rdf|owl|xml|nq|pkl|np[yz]|pt|feather)"
_BLOCK = 10_000  # rows of a DataFrame
_SEPARATORS = "\t;,| "


class BadRow(Exception):
    """What is wrong with the row that is being read. Whoever counts the rows adds its place."""


def suffix_of(file: Path) -> str:
    """The format's ending, in lower case and without `.gz`."""
    return Path(file.name.lower().removesuffix(".gz")).suffix


def opened(file: Path, encoding: str) -> TextIO:
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    return opener(file, "rt", encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def file_cells(file: Path, encoding: str, width: int, literal: bool = False) -> Iterator[Row]:
    """Rows that should have at least `width` cells. With `literal`, the last is free text and not a name."""
    if re.fullmatch(_OTHER_FORMATS, suffix_of(file)):
        raise UserError(
            f"kgx does not read {suffix_of(file)} files. Save {file} as CSV, TSV, Parquet, xlsx or N-Triples."
        )
    try:
        if suffix_of(file) == ".parquet":
            yield from _parquet(file)
        elif suffix_of(file) == ".xlsx":
            yield from _workbook(file)
        else:
            with opened(file, encoding) as text:
                yield from _n_triples(text, file, literal) if suffix_of(file) == ".nt" else _text(text, width, literal)
    except UnicodeError as error:
        raise UserError(f"{file} is not {encoding} text. Name its encoding, as in dataset.encoding=utf-16.") from error
    except (FileNotFoundError, IsADirectoryError) as error:
        raise UserError(f"{file} {'is a folder' if file.is_dir() else 'does not exist'}.") from error
    except (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, SyntaxError, ValueError, KeyError) as error:
        raise UserError(f"Cannot read {file}: {str(error).splitlines()[0].rstrip('.')}.") from error
    except LookupError as error:
        raise UserError(f"There is no text encoding called {encoding!r}.") from error


def frame_cells(frame: pd.DataFrame) -> Iterator[Row]:
    yield list(map(str, frame.columns))
    for block in (frame.iloc[start : start + _BLOCK] for start in range(0, len(frame), _BLOCK)):
        for row in block.astype(object).where(block.notna(), None).itertuples(index=False, name=None):
            yield list(map(as_text, row))


def as_text(value: Any) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if value is None else normalize("NFC", str(whole))


def own_columns(parquet: Any) -> list[str]:
    return [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]


def _parquet(file: Path) -> Iterator[Row]:
    from pyarrow import parquet

    with parquet.ParquetFile(file) as table:
        yield (names := own_columns(table))
        for batch in table.iter_batches(columns=names):
            yield from map(list, zip(*(map(as_text, column.to_pylist()) for column in batch.columns), strict=True))


def _workbook(file: Path) -> Iterator[Row]:
    import openpyxl

    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
        sheet = book.worksheets[0]
        if len(book.worksheets) > 1:
            log.warning("Reading only the first sheet of %s, %s.", file, sheet.title)
        sheet.reset_dimensions()  # some programs state them wrongly
        yield from (list(map(as_text, row)) for row in sheet.iter_rows(values_only=True))


def _n_triples(text: TextIO, file: Path, literal: bool) -> Iterator[Row]:
    """The statements whose object is a literal, or those whose object is not."""
    import pyoxigraph as rdf

    skipped = 0
    for statement in rdf.parse(text, rdf.RdfFormat.N_TRIPLES, lenient=True):
        if isinstance(statement.object, rdf.Literal) == literal:
            terms: Any = statement.subject, statement.predicate, statement.object
            yield [as_text(term if isinstance(term, rdf.BlankNode | rdf.Triple) else term.value) for term in terms]
        else:
            skipped += 1
    if skipped and not literal:
        log.info("%s: %s statements about literals link no entities, and are not facts.", file, f"{skipped:,}")


def _lines(text: TextIO) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE + 2):
        if len(line) > LONGEST_LINE + 1:
            raise UserError(f"{text.name} has a line of more than {LONGEST_LINE:,} characters, which is the limit.")
        yield normalize("NFC", line)


def quotes_cells(separator: str) -> bool:
    return separator not in "\t "  # in TSV, quotes are data


def _reader(lines: Iterable[str], separator: str) -> Any:
    quoting: Any = csv.QUOTE_MINIMAL if quotes_cells(separator) else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _separator(top: list[str], width: int) -> str:
    def fit(separator: str) -> tuple[bool, bool, int, bool]:
        rows: Iterator[Row] = (next(_reader([line[:10_000]], separator), []) for line in top)
        widths = [len(row) for row in rows if filled(row)]
        splits_most = 2 * sum(n > 1 for n in widths) >= len(widths) and max(widths, default=0) >= width
        alike = max(Counter(n for n in widths if n >= width).values(), default=0)
        # Names hold spaces far more often than spaces separate them.
        return splits_most and separator != " ", separator == "\t" and splits_most, alike, splits_most

    return max(_SEPARATORS, key=fit) if width > 1 else "\t"


def separator_of(file: Path, encoding: str, width: int) -> str:
    with opened(file, encoding) as text:
        return _separator(list(islice(_lines(text), TOP)), width)


def _text(text: TextIO, width: int, literal: bool) -> Iterator[Row]:
    """A row a line, so that a row's number is its line's."""
    lines = _lines(text)
    top = list(islice(lines, TOP))
    top[:1] = [line.removeprefix("\ufeff") for line in top[:1]]  # which only some names of an encoding take off
    reader, done = _reader(chain(top, lines), _separator(top, width)), 0
    try:
        for row in reader:
            further, done = reader.line_num - done - 1, reader.line_num
            if not literal and (further or (row and row[-1].endswith("\n"))):
                raise BadRow("a quote opens here and does not close on the line")
            yield row
            if further:
                yield from [[]] * further
    except csv.Error as error:
        raise BadRow(str(error)) from error
