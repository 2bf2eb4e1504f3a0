"""A regular table of facts, read by Arrow a column at a time, so that Python sees each distinct cell once.

A table with anything else in it, such as a short row or a second header, is left to `Records`, which names the line.
"""

import csv
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kgx.data.cells import as_text, opened, own_columns, quotes_cells, separator_of, suffix_of
from kgx.data.tables import Records, Source, parse_number

WORTHWHILE = 10_000_000  # bytes of text, below which importing Arrow costs more than it saves
_MISREAD = re.compile(r'^ +"|[\r\n]')  # a quote after spaces, which Arrow takes for data, or one left open


class Column(NamedTuple):
    distinct: list[Any]
    places: np.ndarray  # each row's, among those


def regular_columns(records: Records) -> list[Column] | None:
    """The names of heads, relations and tails, and then the numbers if there are any."""
    source: Any = records.source
    layout = records.layout
    is_text = isinstance(source, Path) and suffix_of(source) != ".parquet"
    if is_text and (suffix_of(source) in (".xlsx", ".nt") or source.stat().st_size < WORTHWHILE):
        return None
    import pyarrow

    try:
        every = [*map(_encoded, _parsed(source, records) if is_text else _stored(source, layout.skipped - 1))]
    except ValueError, TypeError, NotImplementedError, OverflowError, OSError, EOFError:  # Arrow's errors are these too
        return None
    finally:
        pyarrow.default_memory_pool().release_unused()
    if not max(layout.columns) < len(every) <= layout.width:
        return None
    if is_text and any(_is_misread(column.distinct) for column in every):
        return None
    columns = [Column([cell.strip() for cell in every[n].distinct], every[n].places) for n in layout.columns]
    if is_text and layout.header and layout.header[layout.columns[1]].strip() in columns[1].distinct:
        return None
    columns[3:] = [Column([*map(parse_number, cells)], places) for cells, places in columns[3:]]
    return None if any("" in cells or None in cells for cells, _ in columns) else columns


def _is_misread(cells: list[str]) -> bool:
    return any(map(_MISREAD.search, cells)) or max(map(len, cells), default=0) > csv.field_size_limit()


def _encoded(column: Any) -> Column:
    encoded = column.dictionary_encode().combine_chunks()
    if encoded.null_count:
        return Column([""], np.zeros(len(encoded), np.int32))
    return Column([*map(as_text, encoded.dictionary.to_pylist())], encoded.indices.to_numpy())


def _parsed(file: Path, records: Records) -> list[Any]:
    import pyarrow.csv

    separator = separator_of(file, records.encoding, 3)
    if separator == " ":  # of which a run counts as one
        return []
    names = [*map(str, range(max(map(len, records.top[records.layout.skipped :]), default=0)))]
    with opened(file, records.encoding) as text:
        return pyarrow.csv.read_csv(
            text.buffer,
            pyarrow.csv.ReadOptions(skip_rows=records.layout.skipped, column_names=names, encoding=records.encoding),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=quotes_cells(separator) and '"', newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
        ).columns


def _stored(source: Source, skipped: int) -> list[Any]:
    import pyarrow.parquet

    if not isinstance(source, Path):
        return pyarrow.Table.from_pandas(source, preserve_index=False).slice(skipped).columns
    with pyarrow.parquet.ParquetFile(source) as file:
        return file.read(own_columns(file)).slice(skipped).columns
