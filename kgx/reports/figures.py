"""The plots of a paper's table, as SVG."""

import statistics

import matplotlib as mpl
import torch
from matplotlib.figure import Figure

from kgx.config.overrides import spell
from kgx.config.tables import PaperTable
from kgx.kernels.comparisons import L1, mirror_distance, sine_distance
from kgx.reports.charts import STYLE, to_svg
from kgx.reports.comparison import Measurements
from kgx.reports.formats import heading, printable


@mpl.rc_context(STYLE)
def plots(table: PaperTable, measurements: Measurements) -> dict[str, str]:
    """By the name that each file should end in."""
    drawn = {key: _curve(table, measurements, key) for key in table.curves}
    drawn |= {"distances": _distances()} if table.plots_distances else {}
    return {name: to_svg(figure) for name, figure in drawn.items() if figure.axes[0].lines}


def _curve(table: PaperTable, measurements: Measurements, key: str) -> Figure:
    figure = Figure((4.2, 3), layout="constrained")
    panel = figure.subplots()
    for dataset, (metric, *_) in table.datasets.items():
        found = {value: measurements.get((dataset, spell(key, value))) for value in table.curves[key]}
        if points := {x: statistics.fmean(y.figures[metric]) for x, y in found.items() if y and metric in y.figures}:
            panel.plot(*zip(*points.items(), strict=True), marker="o", markersize=4, label=printable(dataset))
            panel.set(xlabel=printable(key), ylabel=heading(f"test_{metric}"))
            panel.legend()
    return figure


def _distances() -> Figure:
    figure, gaps = Figure((6, 3), layout="constrained"), torch.linspace(-2, 2, 801)
    panel = figure.subplots()
    for name, distance in ("TransE", L1), ("pRotatE", sine_distance(1.0)), ("MTransE", mirror_distance(1.0)):
        panel.plot(gaps, distance.term((gaps,), (torch.zeros(()),), distance.period), label=name)
    panel.set(xlabel="h + r − t in one coordinate, in periods", ylabel="distance")
    figure.legend(loc="outside right upper")
    return figure
