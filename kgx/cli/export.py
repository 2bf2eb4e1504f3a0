"""Write a run's vectors with their names, or an alignment's links.

kgx export runs/mine --to vectors/
kgx export runs/mine --to vectors/ --format word2vec
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_run


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("--to", "--out", required=True, metavar="FOLDER")
    parser.add_argument("--format", action="append", help="numpy, parquet, word2vec or projector (default: all)")


def run(arguments: Namespace) -> None:
    from kgx import api
    from kgx.reports.formats import printable
    from kgx.reports.terminal import showing_messages

    formats = arguments.format and [name for names in arguments.format for name in names.split(",")]
    with showing_messages():
        for file in api.export(api.load(arguments.run, arguments.trust), arguments.to, formats):
            print(printable(str(file)))
