"""Train a grid of settings, and rank them on validation.

  kgx sweep dataset=wn18rr model.dim=128,256 train.margin=6,9 train.temperature=0.5,1
  kgx sweep dataset=umls,kinships model=mtranse,rotate 'seed=range(5)'
  kgx sweep dataset=fb15k grid=mirror-paper search=halving launcher=slurm

Repeating the command runs only what is left. The exit status is 1 if any trial failed.
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format, add_overrides, add_quiet


def configure(parser: ArgumentParser) -> None:
    add_overrides(parser, "model.dim=64,128 launcher.workers=2")
    add_format(parser)
    add_quiet(parser)
    parser.add_argument("--dry-run", action="store_true", help="validate and list the trials, and do not train")


def run(arguments: Namespace) -> int:
    from kgx.config.overrides import parse
    from kgx.reports.tables import show_standings
    from kgx.reports.terminal import say, show, showing_messages
    from kgx.sweeps.session import Sweep

    with showing_messages(not arguments.quiet):
        sweep = Sweep(parse(arguments.overrides))
        if arguments.dry_run:
            plan = sweep.plan()
            show(plan, arguments.format)
            more = "" if sweep.config.search.name == "grid" else " Their scores will decide the rest."
            say(f"{len(plan.rows):,} valid trials, for {sweep.path}.{more}")
            return 0
        sweep.run(arguments.quiet)
    show_standings(sweep.standings, arguments.format)
    if not arguments.quiet:
        say(f"The tables are in {sweep.path}. `kgx report` on that folder draws the charts.")
    if sweep.failures:
        say(
            f"kgx: {len(sweep.failures)} of {len(sweep.results)} trials failed. Repeat the command to try them again.",
            "red",
        )
    return 1 if sweep.failures else 0
