"""Turn runs or sweeps into tables (CSV, Markdown, LaTeX) and one self-contained web page.

kgx report outputs/sweep-wn18rr-mtranse
kgx report runs/* --to paper/tables
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format
from kgx.files import user_path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="FOLDER", help="a run, a sweep, or a folder of them")
    parser.add_argument("--to", "--out", default="outputs/report", help="where to write (default: %(default)s)")
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx.reports.page import write_report
    from kgx.reports.results import Standings, find_results
    from kgx.reports.tables import show_standings
    from kgx.reports.terminal import say, showing_messages

    # `out=` is how the other verbs are told where to write.
    targets = [arguments.to, *(path.removeprefix("out=") for path in arguments.paths if path.startswith("out="))]
    with showing_messages():
        standings = Standings(find_results(path for path in arguments.paths if not path.startswith("out=")))
    page = write_report(standings, user_path(targets[-1]))
    show_standings(standings, arguments.format)
    say(f"Wrote {page}, and the tables beside it.")
