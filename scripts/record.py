"""Add finished runs to conf/table/measured.csv, and write docs/results.md from it.

A run counts for a line of a table if it is the run that today's recipes give for that line, at any seed. Rows that
the recipes have outdated are dropped. With no folders, only the page is written, and no data is needed.
"""

import argparse
import json
import statistics
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from kgx.config.compose import compose
from kgx.config.tables import Line, read_table
from kgx.config.tree import describe, options
from kgx.data.sources import Sources
from kgx.errors import UserError
from kgx.reports.comparison import Measured, comparison_table, recorded
from kgx.reports.formats import Row, Table, to_csv, to_markdown
from kgx.reports.results import Pool, find_results
from kgx.runs.identity import run_name
from kgx.runs.request import prepare

ROOT = Path(__file__).parent.parent
_SHOWN = {metric for name in options("table") for line in read_table(name).lines() for metric in line.metrics}
_INTRODUCTION = """# Results

The papers' tables under the fast recipes. `python -m scripts.record` writes this page from `conf/table/measured.csv`.
[Reproducing](reproducing.md) explains the columns, and [Performance](performance.md) the machines.
"""


def lines() -> list[Line]:
    found = {(line.dataset, line.name): line for name in options("table") for line in read_table(name).lines()}
    return [line for line in found.values() if line.settings is not None]


def todays_run(line: Line, seed: int, sources: Sources) -> str:
    settings = (line.settings or {}) | {"seed": seed}
    config = sources.compose(settings)
    return run_name(prepare(config, settings, sources.load(config.dataset)).config)


def gathered(folders: list[str]) -> list[Row]:
    runs: dict[str, Row] = {row["run"]: dict(row) for row in recorded()}
    for result in (result for result in find_results(folders) if result.metrics):
        config = result.config
        measured = Measured.of(Pool("", "", [result]), config.evaluator.metrics)
        runs[run_name(config)] = {"seed": config.seed, **measured._asdict(), "seconds": round(measured.seconds or 0)}
        runs[run_name(config)]["figures"] = json.dumps({key: round(v[0], 4) for key, v in measured.figures.items()})
    rows, sources, seeds = [], Sources(), sorted({int(run["seed"]) for run in runs.values()})
    for line in lines():
        with suppress(UserError):  # a dataset that is not to be had
            for name in (name for seed in seeds if (name := todays_run(line, seed, sources)) in runs):
                figures = {key: value for key, value in json.loads(runs[name]["figures"]).items() if key in _SHOWN}
                kept = {key: runs[name][key] for key in ("seed", "seconds", "hardware", "parameters")}
                rows.append({"dataset": line.dataset, "model": line.name, "run": name, **kept})
                rows[-1]["figures"] = json.dumps(figures)
    return rows


def measured_of(line: Line, rows: list[dict[str, str]]) -> Measured:
    return Measured(
        {metric: [json.loads(row["figures"])[metric] for row in rows] for metric in line.metrics},
        statistics.fmean(times) if (times := [float(row["seconds"]) for row in rows if row["seconds"]]) else None,
        rows[0]["hardware"],
        int(rows[0]["parameters"]) if rows[0]["parameters"] else None,
        compose(line.settings or {}).evaluator.summary,
    )


def page() -> str:
    rows, parts = defaultdict(list), [_INTRODUCTION]
    for row in recorded():
        rows[row["dataset"], row["model"]].append(row)
    for name in options("table"):
        table = read_table(name)
        measured = {line[:2]: measured_of(line, rows[line[:2]]) for line in table.lines() if rows[line[:2]]}
        parts += [f"## {name}\n", f"{describe('table', name)}\n", to_markdown(comparison_table(table, measured))]
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="of runs, sweeps or reproduced tables")
    if folders := parser.parse_args().folders:
        (ROOT / "conf/table/measured.csv").write_text(to_csv(Table(gathered(folders))), "utf-8")
    (ROOT / "docs/results.md").write_text(page(), "utf-8")


if __name__ == "__main__":
    main()
