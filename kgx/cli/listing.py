"""Show the datasets, models, recipes, tables, grids, searches and launchers."""

from argparse import ArgumentParser, Namespace

from kgx.cli.options import add_format

_KINDS = {
    "datasets": "dataset",
    "tasks": "task",
    "models": "model",
    "evaluators": "evaluator",
    "recipes": "recipe",
    "tables": "table",
    "grids": "grid",
    "searches": "search",
    "launchers": "launcher",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=list(_KINDS), help="one kind alone")
    add_format(parser)


def run(arguments: Namespace) -> None:
    from kgx.config.tree import describe, options
    from kgx.reports.formats import Table
    from kgx.reports.terminal import show

    groups = [_KINDS[arguments.kind]] if arguments.kind else _KINDS.values()
    rows = [
        {
            "setting": name if group == "table" else f"{group}={name}",
            "about": describe(group, name),
            "notes": _notes(group, name),
        }
        for group in groups
        for name in options(group)
    ]
    show(Table(rows, wraps={"about", "notes"}), arguments.format)


def _notes(group: str, name: str) -> str:
    from kgx.config.compose import compose_dataset, tasks_of
    from kgx.config.tree import options
    from kgx.data.catalogue import locate

    if group == "dataset":
        dataset = compose_dataset({"dataset": name})
        state = (
            "generated" if dataset.synthetic else "on disk" if locate(dataset.folder or name, name) else "to download"
        )
        return f"{str(dataset.task).replace('_', ' ')}; {state}"
    if group == "model":
        pairs = [pair for task in tasks_of(name) for pair in options(f"recipe/fast/{task}")]
        tuned = [pair.removeprefix(f"{name}-") for pair in pairs if pair.startswith(f"{name}-")]
        return ", ".join(tasks_of(name)).replace("_", " ") + (f"; tuned for {', '.join(tuned)}" if tuned else "")
    return "a table of kgx reproduce" if group == "table" else ""
