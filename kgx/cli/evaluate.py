"""Evaluate a finished run again. Nothing in its folder changes.

kgx eval runs/mine
kgx eval runs/mine evaluator.split=valid --by relation --format csv
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format, add_overrides, add_run
from kgx.errors import UserError, suggest


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    add_overrides(parser, "evaluator.split=valid device=cpu")
    parser.add_argument(
        "--by", metavar="GROUP", help="break the results down: by relation, side, cardinality or calibration"
    )
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx import api
    from kgx.config.overrides import parse
    from kgx.reports.tables import breakdown_table, splits_table
    from kgx.reports.terminal import show

    stored = api.load(arguments.run, arguments.trust)
    settings = parse(arguments.overrides)
    evaluator, evaluation = stored.config_for(settings).evaluator, stored.evaluate(settings)
    if arguments.by:
        if arguments.by not in evaluation.breakdown:
            advice = suggest(arguments.by, evaluation.breakdown) if evaluation.breakdown else ""
            raise UserError(f"These results cannot be broken down by {arguments.by}. {advice}".strip())
        note = f"The {evaluation.split} split. {evaluator.summary}"
        table = breakdown_table(arguments.by, evaluation.breakdown[arguments.by], note)
    else:
        baselines = {name: {evaluation.split: metrics} for name, metrics in evaluation.baselines.items()}
        table = splits_table(stored, {evaluation.split: evaluation.metrics}, baselines, evaluator)
    show(table, arguments.format)
