"""Run what a paper's table needs, and print its published figures beside the measured ones.

  kgx reproduce mtranse-wn18rr
  kgx reproduce bctf dataset=animals 'seed=range(5)'
  kgx reproduce gaussian recipe=paper launcher=slurm out=runs/gaussian

`kgx list tables` names the tables. Repeating the command runs only what is left. The exit status is 1 if a run failed.
"""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format, add_overrides, add_quiet


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="its name")
    add_overrides(parser, "recipe=paper model=rotate")
    add_format(parser)
    add_quiet(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the runs and the expected time, and do not train")


def run(arguments: Namespace) -> int:
    from kgx.config.overrides import parse
    from kgx.reports.terminal import say, show, showing_messages
    from kgx.sweeps.reproduction import Reproduction

    with showing_messages(not arguments.quiet):
        reproduction = Reproduction(arguments.table, parse(arguments.overrides))
        if arguments.dry_run:
            reproduction.announce()
            show(reproduction.sweep.plan(), arguments.format)
            return 0
        reproduction.run(arguments.quiet)
    show(reproduction.comparison, arguments.format)
    if not arguments.quiet:
        say(f"The table and its plots are in {reproduction.path}.")
    for failed in reproduction.sweep.failures:
        say(f"kgx: {failed.folder.path.name} failed: {failed.failure}", "red")
    return 1 if reproduction.sweep.failures else 0
