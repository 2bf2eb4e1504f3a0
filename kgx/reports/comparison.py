"""Published figures beside measured ones."""

import csv
import statistics
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NamedTuple

from kgx.config.evaluators import higher_is_better
from kgx.config.tables import Line, PaperTable
from kgx.reports.formats import Row, Table, heading
from kgx.reports.results import Pool

TOLERANCE = 0.01  # of the published figure


class Measured(NamedTuple):
    """One setting's test figures, over its seeds."""

    figures: dict[str, list[float]]
    seconds: float | None  # a run's mean, to load, train and test
    hardware: str
    parameters: int | None
    protocol: str

    @classmethod
    def of(cls, pool: Pool, metrics: list[str]) -> Measured:
        runs: list[Any] = [result.metrics for result in pool.finished]
        hardware = runs[0]["hardware"]
        return cls(
            {metric: values for metric in metrics if (values := pool.values("test", metric))},
            statistics.fmean(sum(run["seconds"].values()) for run in runs),
            hardware.get("gpu") or f"{hardware['device']} x{hardware['threads']}",
            runs[0].get("parameters"),
            pool.first.config.evaluator.summary,
        )


Measurements = Mapping[tuple[str, str], Measured]
"""By a line's dataset and name."""


def verdict(metric: str, published: float | None, measured: float | None) -> str | None:
    if measured is None or published is None:
        return "not run" if measured is None else None
    gain = (measured - published) * (1 if higher_is_better(metric) else -1)
    return "reproduced" if abs(gain) <= TOLERANCE * abs(published) else "better" if gain > 0 else "short"


def comparison_table(table: PaperTable, measurements: Measurements, remark: str = "") -> Table:
    rows = [
        _cell(line, metric, measurements.get((line.dataset, line.name)))
        for line in table.lines()
        for metric in line.metrics
        if line.settings is not None or hasattr(line.published, metric)
    ]
    notes = [
        f"Measured figures are of the test split; within {TOLERANCE:.0%} of a published one counts as reproduced.",
        *dict.fromkeys(measured.protocol for measured in measurements.values()),
        table.note,
        remark,
    ]
    empty = {column for column in ("parameters", "source") if not any(row[column] for row in rows)}
    return Table(rows, {"measured", "seconds"}, empty, note=" ".join(filter(None, notes)))


def _cell(line: Line, metric: str, measured: Measured | None) -> Row:
    published, values = getattr(line.published, metric, None), measured.figures.get(metric, []) if measured else []
    mean = statistics.fmean(values) if values else None
    return {
        "dataset": line.dataset,
        "model": line.name,
        "metric": heading(metric),
        "published": published,
        "measured": mean,
        "measured_std": statistics.stdev(values) if len(values) > 1 else None,
        "status": verdict(metric, published, mean),
        "source": line.published.source if line.published and published is not None else None,
        "seeds": len(values) or None,
        **{key: getattr(measured, key, None) for key in ("parameters", "seconds", "hardware")},
    }


def recorded() -> list[dict[str, str]]:
    """The runs behind docs/results.md: a row for each seed of each line that has been measured."""
    return list(csv.DictReader((files("kgx.conf") / "table" / "measured.csv").read_text("utf-8").splitlines()))
