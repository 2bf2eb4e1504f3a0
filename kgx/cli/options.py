"""Arguments that several verbs share."""

from argparse import ArgumentParser


def add_overrides(parser: ArgumentParser, example: str) -> None:
    parser.add_argument("overrides", nargs="*", default=[], metavar="key=value", help=f"settings, such as {example}")


def add_format(parser: ArgumentParser) -> None:
    choices = ["table", "csv", "tsv", "json", "markdown", "latex"]
    parser.add_argument("--format", choices=choices, default="table", type=str.lower, help="of what is printed")


def add_quiet(parser: ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def add_run(parser: ArgumentParser) -> None:
    parser.add_argument("run", help="the run's folder")
    parser.add_argument("--trust", action="store_true", help="import the model class that the run names, if not kgx's")
