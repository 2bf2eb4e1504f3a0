"""Results go to standard output; messages and progress go to standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rich.box
import rich.table
from rich.console import Console
from rich.measure import Measurement
from rich.text import Text

from kgx.reports.formats import FORMATS, Table, heading, printable

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str, style: str = "") -> None:
    messages.print(Text("\n".join(map(printable, message.split("\n"))), style))


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def showing_messages(shown: bool = True) -> Iterator[None]:
    logger, handler = logging.getLogger("kgx"), _Handler(logging.INFO if shown else logging.ERROR)
    level, propagate = logger.level, logger.propagate
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def show(table: Table, form: str = "table") -> None:
    """Print a table. A figure is never cut short to fit: a narrow terminal wraps the line instead."""
    if form != "table":
        sys.stdout.write(FORMATS[form](table))
        return
    if not table.rows:
        return
    columns = table.shown
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    console = Console()
    for column in columns:
        title = heading(column).replace("valid ", "valid\n").replace("test ", "test\n").replace(".", ".\n", 1)
        width = max(24, console.width // 2 - 14) if column in table.wraps and console.is_terminal else None
        justify: Any = "right" if table.is_numeric(column) else "left"
        grid.add_column(Text(title), justify=justify, max_width=width, overflow="fold")
    for n, row in enumerate(table.rows + table.footer):
        grid.add_row(
            *(Text(table.text(row, column), "bold" if (n, column) in table.bold else "") for column in columns)
        )
    Console(width=Measurement.get(console, console.options.update_width(10_000), grid).maximum).print(grid)
    if table.note:
        console.print(Text(printable(table.note), "dim"), soft_wrap=True)
