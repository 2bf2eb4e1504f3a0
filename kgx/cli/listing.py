"""Show the datasets, models, recipes, grids, searches and launchers."""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format

_KINDS = {
    "datasets": "dataset",
    "models": "model",
    "evaluators": "evaluator",
    "recipes": "recipe",
    "grids": "grid",
    "searches": "search",
    "launchers": "launcher",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=list(_KINDS), help="one kind alone")
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx.config.compose import describe, options
    from kgx.reports.formats import Table
    from kgx.reports.terminal import show

    groups = [_KINDS[arguments.kind]] if arguments.kind else _KINDS.values()
    rows = [
        {"setting": f"{group}={name}", "about": describe(group, name), "notes": _notes(group, name)}
        for group in groups
        for name in options(group)
    ]
    show(Table(rows, wraps={"about", "notes"}), arguments.format)


def _notes(group: str, name: str) -> str:
    from kgx.config.compose import compose, options
    from kgx.data.catalogue import locate

    if group == "dataset":
        return (
            "generated"
            if compose({"dataset": name}).dataset.synthetic
            else "on disk"
            if locate(name)
            else "to download"
        )
    if group == "model":
        tuned = [pair.removeprefix(f"{name}-") for pair in options("recipe/fast") if pair.startswith(f"{name}-")]
        return f"tuned for {', '.join(tuned)}" if tuned else ""
    return ""
