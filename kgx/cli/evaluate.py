"""Evaluate a finished run again. Nothing in its folder changes.

kgx eval runs/mine
kgx eval runs/mine evaluator.split=valid --by relation --format csv
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format, add_overrides


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run", help="the run's folder")
    add_overrides(parser, "evaluator.split=valid device=cpu")
    parser.add_argument("--by", choices=["side", "cardinality", "relation"], help="break the results down")
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx import api
    from kgx.reports.tables import breakdown_table, splits_table
    from kgx.reports.terminal import show

    stored = api.load(arguments.run)
    evaluation = api.evaluate(stored, *arguments.overrides)
    if arguments.by:
        table = breakdown_table(arguments.by, evaluation.breakdown[arguments.by], evaluation.split)
    else:
        table = splits_table(stored, {evaluation.split: evaluation.metrics})
    show(table, arguments.format)
