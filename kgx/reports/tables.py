"""The result tables: of one run, of one breakdown, of every trial, and of trials pooled over their seeds."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kgx.config.schema import higher_is_better
from kgx.errors import UserError
from kgx.reports.formats import Row, Table, heading, printable, write_table
from kgx.reports.results import Pool, Result, Standings
from kgx.reports.terminal import say, show
from kgx.runs.folder import TABLES_MARK

if TYPE_CHECKING:
    from kgx.runs.stored import Run

PROTOCOL = "Heads and tails are ranked among all entities, filtered unless marked raw; ties get their mean rank."

Metrics = Mapping[str, float]


def splits_table(run: "Run", splits: Mapping[str, Metrics]) -> Table:
    """A filtered and a raw row for each split."""
    labels, protocol = {"dataset": run.config.dataset.label, "model": run.config.model.name}, run.metrics["protocol"]
    rows = [
        labels | {"split": split, "ranks": ranks} | {name: metrics[prefix + name] for name in _filtered(metrics)}
        for ranks, prefix in (("filtered", ""), ("raw", "raw_"))
        for split, metrics in splits.items()
    ]
    unseen = {split: count for split, count in protocol["unseen_facts"].items() if count and split in splits}
    counts = ", ".join(f"{count:,} of {protocol['facts'][split]:,} {split}" for split, count in unseen.items())
    note = PROTOCOL + (f" Facts with an entity unseen in training are kept: {counts}." if unseen else "")
    return Table(rows, {name for metrics in splits.values() for name in metrics}, note=note)


def breakdown_table(kind: str, groups: Mapping[str, Metrics], split: str) -> Table:
    rows: list[Row] = [{kind: name, **metrics} for name, metrics in groups.items()]
    columns = set(rows[0]) - {kind, "queries"}
    return Table(rows, columns, columns - set(_filtered(list(columns))), note=f"The {split} split. {PROTOCOL}")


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
    table = _finish(rows, standings, f"Rows are in order of validation {heading(standings.metric)}. {PROTOCOL}")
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
    note = f"Mean ± standard deviation over seeds, in order of validation {heading(standings.metric)}. {PROTOCOL}"
    return _finish(rows, standings, note)


def has_seeds(standings: Standings) -> bool:
    return any(len({result.config.seed for result in pool.results}) > 1 for pool in standings.pools)


def main_table(standings: Standings) -> Table:
    """The table to read first."""
    return pooled_table(standings) if has_seeds(standings) else trials_table(standings)


def show_standings(standings: Standings, form: str) -> None:
    """Print the table, and each winner with the command that trains it again."""
    show(main_table(standings), form)
    for pool in standings.winners:
        score = f"{heading(f'valid_{standings.metric}')} {pool.mean('valid', standings.metric):.4f}"
        over = f", the mean of {len(pool.finished)} seeds" if len(pool.finished) > 1 else ""
        lines = (
            "",
            printable(f"Best {pool.model} on {pool.dataset} ({score}{over}):"),
            printable(f"  {pool.first.command}"),
        )
        (print if form == "table" else say)("\n".join(lines))


def check_destination(folder: Path) -> None:
    """Refuse a folder in which tables would replace files that kgx did not write."""
    names = "report.html", *(f"{stem}.{suffix}" for stem in ("results", "summary") for suffix in ("csv", "md", "tex"))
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


def _filtered(names: Sequence[str] | Metrics) -> list[str]:
    return [name for name in names if not name.startswith("raw_")]


def _metric_names(standings: Standings) -> list[str]:
    return list({name: None for result in standings.results for name in result.config.evaluator.metrics})


def _labels(pool: Pool, result: Result, axes: list[str]) -> Row:
    return {"dataset": pool.dataset, "model": pool.model} | {key: result.settings.get(key) for key in axes}


def _finish(rows: list[Row], standings: Standings, note: str) -> Table:
    """Choose the columns to show, and mark the best of each within a dataset."""
    names = _metric_names(standings)
    measures = {f"{split}_{name}": name for split in ("valid", "test") for name in names}
    shown = [f"valid_{standings.metric}", *(f"test_{name}" for name in _filtered(names))]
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
    return Table(rows, set(measures), detail, bold, {"reason"}, note)
