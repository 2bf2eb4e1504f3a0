"""Evaluate a finished run again. Nothing in its folder changes.

kgx eval runs/mine
kgx eval runs/mine evaluator.split=valid --by relation --format csv
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format, add_overrides, add_run
from kgx.errors import UserError, suggest
from kgx.files import user_path


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    add_overrides(parser, "evaluator.split=valid device=cpu")
    parser.add_argument(
        "--by", metavar="GROUP", help="break the results down: by relation, side, cardinality or calibration"
    )
    parser.add_argument("--test", metavar="FILE", type=user_path, help="other facts to evaluate on")
    parser.add_argument("--encoding", help="of that file, if not that of the run's data")
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx import api
    from kgx.config.overrides import parse
    from kgx.reports.tables import breakdown_table, splits_table
    from kgx.reports.terminal import show, showing_messages

    stored = api.load(arguments.run, arguments.trust)
    settings = parse(arguments.overrides)
    evaluator = stored.config_for(settings).evaluator
    with showing_messages():
        evaluation = stored.evaluate(settings, arguments.test, arguments.encoding)
    if arguments.by:
        if arguments.by not in evaluation.breakdown:
            advice = suggest(arguments.by, evaluation.breakdown) if evaluation.breakdown else ""
            raise UserError(f"These results cannot be broken down by {arguments.by}. {advice}".strip())
        note = f"The {evaluation.split} split. {evaluator.summary}"
        table = breakdown_table(arguments.by, evaluation.breakdown[arguments.by], note)
    else:
        baselines = {name: {evaluation.split: metrics} for name, metrics in evaluation.baselines.items()}
        table = splits_table(stored, {evaluation.split: evaluation.metrics}, baselines, evaluator)
        if arguments.test or evaluator.name != stored.config.evaluator.name:  # the run's remarks are of its own test
            table.note = evaluator.summary
    show(table, arguments.format)
