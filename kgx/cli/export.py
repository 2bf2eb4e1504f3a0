"""Write a run's vectors with their names, or an alignment's links.

kgx export runs/mine --to vectors/
kgx export runs/mine --to vectors/ --format word2vec
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run", help="the run's folder")
    parser.add_argument("--to", "--out", required=True, metavar="FOLDER")
    parser.add_argument("--format", action="append", help="numpy, parquet, word2vec or projector (default: all)")


def run(arguments: Namespace) -> None:
    from kgx import api
    from kgx.reports.formats import printable
    from kgx.reports.terminal import showing_messages

    formats = arguments.format and [name for names in arguments.format for name in names.split(",")]
    with showing_messages():
        for file in api.export(arguments.run, arguments.to, formats):
            print(printable(str(file)))
