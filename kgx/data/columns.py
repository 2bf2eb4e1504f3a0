"""A regular table of facts, read a column at a time, so that Python sees each distinct cell once.

A table with anything else in it, such as a short row or a second header, is left to `Records`, which names the line.
"""

import csv
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kgx.data.cells import as_text, opened, own_columns, quotes_cells, separator_of, suffix_of
from kgx.data.tables import Records, parse_number

if TYPE_CHECKING:
    import pandas as pd

WORTHWHILE = 10_000_000  # bytes of text, below which importing Arrow costs more than it saves
_MISREAD = r'^ +"|[\r\n]'  # a quote after spaces, which Arrow takes for data, or one left open


class Column(NamedTuple):
    distinct: list[Any]
    places: np.ndarray  # each row's, among those


class _Irregular(ValueError):
    """The rows must be read one by one."""


def regular_columns(records: Records) -> list[Column] | None:
    """The names of heads, relations and tails, and then the numbers if there are any."""
    source, layout = records.source, records.layout
    try:
        if not isinstance(source, Path):
            found = [_factorised(source.iloc[layout.skipped - 1 :, n]) for n in _picked(records, source.shape[1])]
        else:
            found = _of_parquet(source, records) if suffix_of(source) == ".parquet" else _of_text(source, records)
    except ValueError, NotImplementedError, OSError, EOFError, zlib.error:  # Arrow's errors are among these
        return None
    columns = [Column([as_text(cell).strip() for cell in cells], places) for cells, places in found]
    if layout.header and layout.header[layout.columns[1]].strip() in columns[1].distinct:
        return None
    columns[3:] = [Column([*map(parse_number, cells)], places) for cells, places in columns[3:]]
    return None if any("" in cells or None in cells for cells, _ in columns) else columns


def _picked(records: Records, width: int) -> list[int]:
    if not max(records.layout.columns) < width <= records.layout.width:
        raise _Irregular
    return records.layout.columns


def _factorised(column: pd.Series) -> Column:
    from pandas.api.types import infer_dtype

    if column.hasnans or (column.dtype == object and infer_dtype(column) != "string"):  # 1 equals True, and 1.00
        raise _Irregular
    places, distinct = column.factorize()
    return Column(list(distinct.astype(object)), places)


def _encoded(column: Any) -> Column:
    if column.null_count:
        raise _Irregular
    plain = column.cast(column.type.value_type) if hasattr(column.type, "index_type") else column
    encoded = plain.dictionary_encode().combine_chunks()
    return Column(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())


def _of_parquet(file: Path, records: Records) -> list[Column]:
    from pyarrow import parquet

    with parquet.ParquetFile(file) as table:
        names = own_columns(table)
        columns = (table.read([names[n]]).column(0) for n in _picked(records, len(names)))
        return [_encoded(column[records.layout.skipped - 1 :]) for column in columns]


def _of_text(file: Path, records: Records) -> list[Column]:
    if suffix_of(file) in (".xlsx", ".nt") or file.stat().st_size < WORTHWHILE:
        raise _Irregular
    if (separator := separator_of(file, records.encoding, 3)) == " ":  # of which a run counts as one
        raise _Irregular
    import pyarrow.csv
    from pyarrow import compute

    skipped, is_quoted = records.layout.skipped, quotes_cells(separator)
    names = [*map(str, range(max(map(len, records.top[skipped:]), default=0)))]
    picked = _picked(records, len(names))
    with opened(file, records.encoding) as text:
        table = pyarrow.csv.read_csv(
            text.buffer,
            pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=names, encoding=records.encoding),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=is_quoted and '"', newlines_in_values=is_quoted),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
        )
    if any(compute.max(compute.binary_length(cells)).as_py() > csv.field_size_limit() for cells in table):
        raise _Irregular
    if is_quoted and any(compute.any(compute.match_substring_regex(cells, _MISREAD)).as_py() for cells in table):
        raise _Irregular
    columns = [_encoded(table[n]) for n in picked]
    del table
    pyarrow.default_memory_pool().release_unused()
    return columns
