"""The result tables: of one run, of one breakdown, of every trial, and of trials pooled over their seeds."""

import statistics
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgx.config.evaluators import EvaluatorConfig, higher_is_better
from kgx.errors import UserError
from kgx.reports.formats import Row, Table, heading, printable, write_table
from kgx.reports.results import Pool, Result, Standings
from kgx.reports.terminal import say, show
from kgx.runs.folder import TABLES_MARK

if TYPE_CHECKING:
    from kgx.runs.stored import Run

Metrics = Mapping[str, float]

_WRITTEN = "report.html", *(f"{stem}.{suffix}" for stem in ("results", "summary") for suffix in ("csv", "md", "tex"))


def splits_table(
    run: Run,
    splits: Mapping[str, Metrics],
    baselines: Mapping[str, Mapping[str, Metrics]],
    evaluator: EvaluatorConfig | None = None,
) -> Table:
    """A row for each split, or a filtered and a raw one, and then the same for each baseline."""
    evaluator, protocol = evaluator or run.config.evaluator, run.metrics["protocol"]
    labels = {"dataset": run.config.dataset.label, "model": run.config.model.name} | _inputs(run.metrics)
    raw = [name for name in evaluator.metrics if name.startswith("raw_")]
    names = [name for name in evaluator.metrics if name not in raw]

    def rows(labels: Row, results: Mapping[str, Metrics]) -> list[Row]:
        return [
            labels | {"split": split} | ranks | {name: metrics.get(prefix + name) for name in names}
            for ranks, prefix in ((({"ranks": "filtered"}, ""), ({"ranks": "raw"}, "raw_")) if raw else (({}, ""),))
            for split, metrics in results.items()
        ]

    footer = [row for name, results in baselines.items() for row in rows(labels | {"model": name}, results)]
    note = f"{evaluator.summary} {protocol['remarks']}".strip()
    return Table(rows(labels, splits), set(names), set(names) - set(evaluator.headline), note=note, footer=footer)


def breakdown_table(kind: str, groups: Mapping[str, Metrics], note: str = "") -> Table:
    rows: list[Row] = [{kind: name, **metrics} for name, metrics in groups.items()]
    columns = {column for row in rows for column, value in row.items() if isinstance(value, float)}
    return Table(rows, columns, {column for column in columns if column.startswith("raw_")}, note=note)


def clusters_table(clusters: list[Row], most: int | None = None) -> Table:
    """A row a cluster, with at most so many of its members."""

    def members(cluster: Row) -> str:
        return ", ".join(named := cluster["members"][:most]) + ", …" * (len(named) < cluster["size"])

    return Table([cluster | {"members": members(cluster)} for cluster in clusters], wraps={"members"})


def trials_table(standings: Standings) -> Table:
    """One row a run, best first."""
    winners, names = standings.winners, _metric_names(standings)
    seeded = len({result.config.seed for result in standings.results}) > 1
    rows = []
    for pool in standings.pools:
        for result in pool.results:
            metrics = result.metrics or {"valid": {}, "test": {}, "seconds": {}}
            rows.append(
                _labels(pool, result, standings.axes)
                | {"seed": result.config.seed}
                | {f"{split}_{name}": metrics[split].get(name) for split in ("valid", "test") for name in names}
                | {"steps": metrics.get("steps"), "status": result.status, "reason": result.failure}
                | {"best": pool in winners and bool(result.metrics), "run": result.folder.path.name}
            )
    table = _finish(rows, standings, "Rows are in order")
    table.detail |= {"steps", "best", "run"} | (set() if seeded else {"seed"})
    return table


def pooled_table(standings: Standings) -> Table:
    """One row a setting: the mean and the sample standard deviation over its seeds."""
    names, rows = _metric_names(standings), []
    for pool in standings.pools:
        row = _labels(pool, pool.first, standings.axes) | {"seeds": len(pool.finished)}
        for split, name in ((split, name) for split in ("valid", "test") for name in names):
            values = pool.values(split, name)
            deviation = statistics.stdev(values) if len(values) > 1 else None
            row |= {f"{split}_{name}": pool.mean(split, name), f"{split}_{name}_std": deviation}
        lost = next((result for result in pool.results if not result.metrics), None)
        rows.append(row | {"status": lost.status if lost else "finished", "reason": lost.failure if lost else None})
    return _finish(rows, standings, "Mean ± standard deviation over seeds, in order")


def has_seeds(standings: Standings) -> bool:
    return any(len({result.config.seed for result in pool.results}) > 1 for pool in standings.pools)


def main_table(standings: Standings) -> Table:
    """The table to read first."""
    return pooled_table(standings) if has_seeds(standings) else trials_table(standings)


def show_standings(standings: Standings, form: str) -> None:
    """Print the table, and each winner with the command that trains it again."""
    show(main_table(standings), form)
    for pool in standings.winners:
        metric = standings.metrics[pool.dataset]
        score = f"{heading(f'valid_{metric}')} {pool.mean('valid', metric):.4f}"
        over = f", the mean of {len(pool.finished)} seeds" if len(pool.finished) > 1 else ""
        lines = (
            "",
            printable(f"Best {pool.model} on {pool.dataset} ({score}{over}):"),
            printable(f"  {pool.first.command}"),
        )
        (print if form == "table" else say)("\n".join(lines))


def check_destination(folder: Path, names: Iterable[str] = _WRITTEN) -> None:
    """Refuse a folder in which tables would replace files that kgx did not write."""
    taken = [name for name in names if (folder / name).exists()]
    if taken and not (folder / TABLES_MARK).exists():
        raise UserError(f"{folder} has a {taken[0]} that kgx did not write, and would replace. Choose another folder.")


def write_tables(standings: Standings, folder: Path) -> None:
    """`results.*` with a row a trial and, if any setting has several seeds, `summary.*` with a row a setting."""
    check_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / TABLES_MARK).touch()
    write_table(trials_table(standings), folder / "results")
    if has_seeds(standings) or (folder / "summary.csv").exists():  # an earlier one must not go stale
        write_table(pooled_table(standings), folder / "summary")


def _inputs(metrics: Mapping[str, Any] | None) -> Row:
    """What an alignment was made from."""
    inputs = metrics and metrics["protocol"].get("inputs")
    return {"inputs": ", ".join(inputs)} if inputs else {}


def _metric_names(standings: Standings) -> list[str]:
    return list({name: None for result in standings.results for name in result.config.evaluator.metrics})


def _labels(pool: Pool, result: Result, axes: list[str]) -> Row:
    return (
        {"dataset": pool.dataset, "model": pool.model}
        | _inputs(result.metrics)
        | {key: result.settings.get(key) for key in axes}
    )


def _finish(rows: list[Row], standings: Standings, order: str) -> Table:
    """Choose the columns to show, and mark the best of each within a dataset."""
    names = _metric_names(standings)
    measures = {f"{split}_{name}": name for split in ("valid", "test") for name in names}
    evaluators = [result.config.evaluator for result in standings.results]
    chosen = list(dict.fromkeys(standings.metrics.values()))
    shown = [
        *(f"valid_{name}" for name in chosen),
        *{f"test_{name}": 0 for each in evaluators for name in each.headline},
    ]
    detail = set(measures) - set(shown)
    if all(row["status"] == "finished" for row in rows):
        detail |= {"status", "reason"}
    bold: set[tuple[int, str]] = set()
    for dataset in {row["dataset"] for row in rows}:
        for column in shown:
            values = {
                n: row[column] for n, row in enumerate(rows) if row["dataset"] == dataset and row[column] is not None
            }
            if len(values) > 1:
                best = (max if higher_is_better(measures[column]) else min)(values.values())
                bold |= {(n, column) for n, value in values.items() if value == best}
    baselines = {
        (pool.dataset, name): {f"{split}_{key}": value for split in results for key, value in results[split].items()}
        for pool in standings.winners
        for name, results in (pool.first.metrics or {})["baselines"].items()
    }
    footer = [{"dataset": dataset, "model": name} | values for (dataset, name), values in baselines.items()]
    protocols = " ".join(dict.fromkeys(evaluator.summary for evaluator in evaluators))
    note = f"{order} of validation {' or '.join(map(heading, chosen))}. {protocols}"
    return Table(rows, set(measures), detail, bold, {"reason"}, note, footer)
