"""Train a model, evaluate it, and print its results.

  kgx train dataset=wn18rr model=mtranse
  kgx train dataset=./my/facts.csv model=rotate model.dim=128 out=runs/mine
  torchrun --nproc-per-node 4 -m kgx train dataset=fb15k model=rotate

Repeating the command continues an interrupted run. A finished run is never overwritten.
"""

import os
from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format, add_overrides, add_quiet


def configure(parser: ArgumentParser) -> None:
    add_overrides(parser, "dataset=umls train.epochs=50")
    add_format(parser)
    add_quiet(parser)
    parser.add_argument("--show", action="store_true", help="print the resolved config, and do not train")


def run(arguments: Namespace) -> None:
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return _train(arguments)
    from kgx.runs.distributed import assist, joined

    with joined() as crew:
        return assist(crew) if crew.rank else _train(arguments)


def _train(arguments: Namespace) -> None:
    from kgx import api
    from kgx.config.compose import to_yaml

    if arguments.show:
        print(to_yaml(api.resolve(*arguments.overrides)), end="")
        return
    trained = api.train(*arguments.overrides, quiet=arguments.quiet)

    from kgx.reports.tables import clusters_table, splits_table
    from kgx.reports.terminal import say, show

    show(
        splits_table(trained, {"valid": trained.valid, "test": trained.test}, trained.metrics["baselines"]),
        arguments.format,
    )
    if arguments.format == "table" and (clusters := trained.metrics.get("exhibits", {}).get("clusters")):
        print()
        show(clusters_table(clusters, most=25))
    if not arguments.quiet:
        if diagnostics := trained.metrics.get("diagnostics"):
            figures = ", ".join(f"{name} {value:.3g}" for name, value in diagnostics.items())
            say(f"Over some cells' predictions: {figures}.")
        steps, seconds = trained.metrics["steps"], trained.metrics["seconds"]["train"]
        say(f"{steps:,} steps in {seconds:.1f} s. The run is in {trained.path}")
