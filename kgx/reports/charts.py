"""The figures of the report page: line charts as inline SVG, and heat maps as grids of coloured cells."""

import io
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from kgx.config.evaluators import higher_is_better
from kgx.reports.formats import heading, printable
from kgx.reports.results import Pool

STYLE: Any = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "kgx",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
_NAMED_CURVES = 8
_MOST_CURVES = 100
_MOST_LEVELS = 8  # of a heat map's side; more numeric values than this are binned


class HeatMap(NamedTuple):
    down: str
    across: str
    columns: list[str]
    rows: list[tuple[str, list[dict[str, Any] | None]]]


def to_svg(figure: Figure) -> str:
    text = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]


def _label(value: Any) -> str:
    return printable(f"{value:.3g}" if isinstance(value, float) else str(value))


@mpl.rc_context(STYLE)
def learning_curves(pools: list[Pool], axes: list[str], metric: str) -> str:
    """Validation score and training loss by epoch. The best settings are named; the rest are grey."""
    figure = Figure((10, 3.4), layout="constrained")
    runs = [(n, pool, result) for n, pool in enumerate(pools) for result in pool.finished][:_MOST_CURVES]
    columns = [f"valid_{metric}", *["loss"] * any("loss" in row for row in runs[0][2].folder.read_history())]
    panels: dict[str, Axes] = dict(zip(columns, figure.subplots(1, len(columns), squeeze=False)[0], strict=True))
    legend = {}
    for n, pool, result in runs:
        history = result.folder.read_history()
        style: Any = {"color": f"C{n}", "zorder": 20 - n} if n < _NAMED_CURVES else {"color": "#ccc", "linewidth": 0.8}
        for column, panel in panels.items():
            rows = [row for row in history if column in row]
            marker = "." if len(rows) < 25 else None
            (line,) = panel.plot([row["epoch"] for row in rows], [row[column] for row in rows], marker=marker, **style)
        if n < _NAMED_CURVES:
            legend[n] = line, ", ".join(_label(pool.first.settings.get(key)) for key in axes)
    for column, panel in panels.items():
        panel.set(xlabel="epoch", ylabel=heading(column))
    if axes:
        title = ",\n".join(map(printable, axes))
        figure.legend(*zip(*legend.values(), strict=True), loc="outside right upper", title=title, alignment="left")
    return to_svg(figure)


@mpl.rc_context(STYLE)
def reliability(bins: Mapping[str, Mapping[str, float]]) -> str:
    """Mean true confidence against mean predicted confidence, beside the number of rows behind each point."""
    figure = Figure((7, 3.2), layout="constrained")
    curve, counts = figure.subplots(1, 2, sharex=True)
    predicted, observed, rows = ([group[key] for group in bins.values()] for key in ("predicted", "observed", "rows"))
    curve.plot([0, 1], [0, 1], color="#bbb", linestyle="--")
    curve.plot(predicted, observed, marker="o", markersize=4)
    curve.set(xlabel="predicted confidence", ylabel="true confidence")
    counts.vlines(predicted, 0, rows, linewidth=5)
    counts.set(xlabel="predicted confidence", ylabel="rows")
    return to_svg(figure)


def scores(pools: list[Pool], axes: list[str], metric: str) -> pd.DataFrame:
    """A row a setting: its value for each key, and its mean validation `score`."""
    frame = pd.DataFrame({"score": [pool.mean("valid", metric) for pool in pools]})
    for key in axes:
        values = [pool.first.settings.get(key) for pool in pools]
        numeric = all(type(value) in (int, float) for value in values)
        frame[key] = values if numeric else [_label(value) for value in values]
    return frame


def _is_continuous(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_LEVELS


@mpl.rc_context(STYLE)
def effect(frame: pd.DataFrame, key: str, metric: str) -> str:
    """Every setting's score against one key, with the best and the median at each of its values."""
    figure = Figure((3.3, 2.6), layout="constrained")
    panel = figure.subplots()
    if _is_continuous(frame[key]):
        panel.scatter(frame[key], frame["score"], s=12)
        if frame[key].min() > 0 and frame[key].max() > 20 * frame[key].min():
            panel.set_xscale("log")
            panel.xaxis.set_major_formatter("{x:g}")
            panel.xaxis.set_minor_formatter("")
    else:
        levels = frame.groupby(key)["score"]
        panel.scatter(levels.ngroup(), frame["score"], s=12, color="#bbb")
        for name, how in ("best", "max" if higher_is_better(metric) else "min"), ("median", "median"):
            panel.plot(levels.agg(how).to_numpy(), marker="o", markersize=4, label=name)
        panel.set_xticks(range(levels.ngroups), [_label(level) for level in levels.groups])
        panel.legend()
    panel.set(xlabel=printable(key), ylabel=heading(f"valid_{metric}"))
    return to_svg(figure)


def heat_map(frame: pd.DataFrame, down: str, across: str, metric: str) -> HeatMap:
    """The best score at each pair of values, over all the other keys. Darker is better."""
    sides = [
        pd.qcut(frame[key], 5, duplicates="drop") if _is_continuous(frame[key]) else frame[key]
        for key in (down, across)
    ]
    higher = higher_is_better(metric)
    grid = frame["score"].groupby(sides, observed=True).agg("max" if higher else "min").unstack()
    low, high = grid.min().min(), grid.max().max()

    def cell(value: float) -> dict[str, Any] | None:
        if pd.isna(value):
            return None
        merit = ((value - low if higher else high - value) / (high - low)) if high > low else 0.5
        return {"value": value, "colour": to_hex(mpl.colormaps["Blues"](0.05 + 0.8 * merit)), "dark": merit > 0.65}

    rows = [(_label(level), [cell(value) for value in values]) for level, values in grid.iterrows()]
    return HeatMap(down, across, [_label(level) for level in grid.columns], rows)
