"""One table as terminal text, CSV, JSON, Markdown or LaTeX. In each, users' names stay plain text."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgx.files import write_text

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


@dataclass
class Table:
    """A column `x_std` is shown with `x`, as mean ± standard deviation. `detail` columns are for CSV and JSON alone."""

    rows: list[Row]
    measures: set[str] = field(default_factory=set)  # the columns that are rounded for display
    detail: set[str] = field(default_factory=set)
    bold: set[tuple[int, str]] = field(default_factory=set)
    wraps: set[str] = field(default_factory=set)  # the columns of prose, which a terminal may fold
    note: str = ""
    footer: list[Row] = field(default_factory=list)  # rows to compare with, which CSV and JSON leave out

    @property
    def columns(self) -> list[str]:
        return list({column: None for row in self.rows for column in row})

    @property
    def shown(self) -> list[str]:
        return [column for column in self.columns if column not in self.detail and not column.endswith("_std")]

    def is_numeric(self, column: str) -> bool:
        return all(type(row.get(column)) in (int, float, type(None)) for row in self.rows)

    def text(self, row: Row, column: str) -> str:
        value, deviation = row.get(column), row.get(f"{column}_std")
        if value is None:
            return ""
        if column not in self.measures:
            return printable(f"{value:.6g}" if isinstance(value, float) else str(value))
        digits = 1 if re.search(r"(^|_)(mr|seconds)$", column) or row.get("metric") == "MR" else 4
        return f"{value:.{digits}f}" + ("" if deviation is None else f" ± {deviation:.{digits}f}")

    def cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        """The headings and then the rows, escaped. `bold` is a template with one %s."""
        columns = self.shown
        body = [
            [(bold if (n, column) in self.bold else "%s") % escape(self.text(row, column)) for column in columns]
            for n, row in enumerate(self.rows + self.footer)
        ]
        return [[escape(heading(column)) for column in columns], *body]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows, columns=self.columns)


def heading(column: str) -> str:
    """`test_hits@1` as `test Hits@1`. Settings keep their names."""
    if "." in column:
        return printable(column)
    text = re.sub(r"\b(mrr?|r?mse|mae|ece|f1)\b", lambda match: match[0].upper(), printable(column).replace("_", " "))
    return text.replace("hits@", "Hits@").replace("ndcg", "nDCG").replace("auc pr", "AUC-PR")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot steer a terminal or break a row."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda match: ascii(match[0])[1:-1], text)


def _inert_rows(table: Table) -> list[list[Any]]:
    def inert(value: Any) -> Any:  # a spreadsheet would run these as formulas
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

    columns = table.columns
    return [[*map(inert, row)] for row in [columns, *(map(row.get, columns) for row in table.rows)]]


def to_csv(table: Table) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(_inert_rows(table))
    return text.getvalue()


def to_tsv(table: Table) -> str:
    """Quotes are data, as they are when kgx reads TSV. Tabs and line ends are spelt out."""
    rows = (("" if cell is None else printable(str(cell)) for cell in row) for row in _inert_rows(table))
    return "".join("\t".join(row) + "\n" for row in rows)


def to_json(table: Table) -> str:
    return json.dumps(table.rows, indent=1) + "\n"


def _markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;")


def to_markdown(table: Table) -> str:
    head, *body = table.cells(_markdown_text, "**%s**")
    rule = ["---:" if table.is_numeric(column) else "---" for column in table.shown]
    lines = [f"| {' | '.join(cells)} |" for cells in (head, rule, *body)]
    return "\n".join([*lines, *(["", _markdown_text(printable(table.note))] if table.note else [])]) + "\n"


_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def to_latex(table: Table) -> str:
    head, *body = (" & ".join(cells) + r" \\" for cells in table.cells(lambda t: t.translate(_LATEX), r"\textbf{%s}"))
    alignment = "".join("r" if table.is_numeric(column) else "l" for column in table.shown)
    comment = f"% Needs \\usepackage{{booktabs}}. {printable(table.note).replace('^', '')}".rstrip()
    lines = [comment, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}"]) + "\n"


FORMATS: dict[str, Callable[[Table], str]] = {
    "csv": to_csv,
    "tsv": to_tsv,
    "json": to_json,
    "markdown": to_markdown,
    "latex": to_latex,
}


def write_table(table: Table, stem: Path) -> None:
    """Write `stem` with the endings .csv, .md and .tex."""
    for suffix, convert in (".csv", to_csv), (".md", to_markdown), (".tex", to_latex):
        write_text(stem.with_suffix(suffix), convert(table))
