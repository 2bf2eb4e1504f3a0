"""Arrow's route through a table must give what the rows' route gives, or stand aside."""

import gzip
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgx.data import columns
from kgx.data.tables import FACTS, Records
from kgx.errors import UserError

ROWS = [(f"e{n}", f"rel{n % 3}", f"e{n * 7 % 60}") for n in range(60)]
ODD = [
    "007",
    "NA",
    " x ",
    "",
    " ",
    '"',
    '"a,b"',
    ' "q"',
    'a"b',
    '"a""b"c',
    "e\u0301",
    "a\nb",
    "\r",
    "head",
    "a,b",
    "\t",
]


def by_column(source, **options):
    with patch.object(columns, "WORTHWHILE", 0):
        found = columns.regular_columns(Records(source, FACTS, **options))
    return found and list(zip(*([cells[n] for n in places] for cells, places in found), strict=True))


def by_row(source, **options):
    return [record[: 3 + (record[3] == record[3])] for record in Records(source, FACTS, **options)]


@settings(max_examples=300)
@given(
    st.sampled_from("\t,;| "),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([[], [("head", "relation", "tail")], [("A title",), (), ("Tail", "Relation", "Head")]]),
    st.lists(st.tuples(st.integers(0, 60), st.lists(st.sampled_from(ODD), min_size=3, max_size=3)), max_size=1),
    st.lists(st.sampled_from([(), ("head", "relation", "tail"), ("a", "b"), ("a", "b", "c", "d")]), max_size=1),
)
def test_any_text_is_read_alike_or_left_to_the_rows(separator, ending, header, odd, last):
    rows = [*ROWS, *last]
    for place, cells in odd:
        rows.insert(place, cells)
    (file := Path("facts.txt")).write_text("".join(separator.join(row) + ending for row in header + rows), newline="")
    try:
        found = by_column(file)
    except UserError:  # among the first lines, which both routes read by row
        return
    assert found == by_row(file) if found else odd or any(last) or separator == " "


@pytest.mark.parametrize("name, encoding", [("a.csv", "utf-8"), ("a.CSV.GZ", "utf-8"), ("a.csv", "utf-16")])
def test_quotes_numbers_and_encodings_take_the_quick_route(name, encoding):
    lines = ["note;object;predicate;subject;score", *(f'x;" {t};é";{r};{h};0,{len(h)}' for h, r, t in ROWS)]
    content = "\n".join(lines).encode("utf-8-sig" if encoding == "utf-8" else encoding)
    (file := Path(name)).write_bytes(gzip.compress(content) if name.endswith("GZ") else content)
    assert by_column(file, encoding=encoding) == [(h, r, f"{t};é", len(h) / 10) for h, r, t in ROWS]


def test_frames_and_parquet_take_it_unless_a_name_is_missing_or_of_mixed_kind():
    frame = pd.DataFrame(ROWS, columns=["head", "relation", "tail"], index=range(99, 39, -1))
    frame = frame.assign(head=[float(n) for n in range(60)], relation=frame.relation.astype("category"), note=None)
    frame.to_parquet("facts.parquet", row_group_size=7)
    expected = [(str(n), *row[1:]) for n, row in enumerate(ROWS)]
    assert by_column(frame) == by_column(Path("facts.parquet")) == by_row(frame) == expected
    titled = pd.DataFrame([("a", "b", "c"), *ROWS], columns=["A title", "Unnamed: 1", "Unnamed: 2"])
    assert by_column(titled, columns=["a", "b", "c"]) == ROWS
    for tails in pd.cut(range(60), 4), pd.period_range("2020", periods=60), pd.to_timedelta(range(60), "h"):
        assert by_column(frame.assign(tail=tails)) == by_row(frame.assign(tail=tails))
    assert by_column(frame.assign(tail=[None, *frame["tail"][1:]])) is None
    assert by_column(frame.assign(tail=[1, True] * 30)) is None
