"""Figures and tables of what a model has learned, from the `exhibits` that its run stored."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kgx.reports.charts import STYLE, to_svg
from kgx.reports.formats import Table, printable
from kgx.reports.tables import clusters_table

_ACROSS = 4
_MOST_NAMED = 90  # along a side of a matrix


class Exhibit(NamedTuple):
    title: str
    note: str
    figure: str | None
    table: Table | None = None


def _panels(titles: list[str]) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(len(titles) / _ACROSS)
    figure = Figure((10, 2 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, _ACROSS, n + 1) for n in range(len(titles))]
    for panel, title in zip(panels, titles, strict=True):
        panel.set_title(printable(title if len(title) < 33 else f"…{title[-31:]}"), fontsize=9)
    return figure, panels


def _phases(relations: list[dict[str, Any]]) -> Exhibit:
    figure, panels = _panels([entry["relation"] for entry in relations])
    for panel, entry in zip(panels, relations, strict=True):
        edges = np.linspace(-0.25, 0.75, len(entry["histogram"]) + 1)
        panel.stairs(entry["histogram"], edges, fill=True, color="C0" if entry["symmetric"] else "#aaa")
        panel.set_xticks([0, 0.5], ["0", "b/2"])
    rows = [
        {"relation": e["relation"], "symmetric": "yes" if e["symmetric"] else "no", "at 0 or b/2": e["settled"]}
        for e in relations
    ]
    note = (
        "A translation undoes itself only if each coordinate is 0 or half the period b. Symmetric relations are blue. "
        "The table gives the share of coordinates within b/20 of those, which by chance is a fifth."
    )
    return Exhibit("Relations within the period", note, to_svg(figure), Table(rows, {"at 0 or b/2"}))


def _components(relations: list[dict[str, Any]]) -> Exhibit:
    rows = [
        {"relation": entry["relation"], "component": n + 1, "weight": part["weight"], "share of facts": part["share"]}
        | {"examples": "; ".join(f"{head} → {tail}" for head, tail in part["examples"])}
        for entry in relations
        for n, part in enumerate(entry["components"])
    ]
    svg = None
    if drawn := [entry for entry in relations if "points" in entry]:
        figure, panels = _panels([entry["relation"] for entry in drawn])
        for panel, points in zip(panels, (entry["points"] for entry in drawn), strict=True):
            panel.scatter(points["x"], points["y"], s=6, color=[f"C{n}" for n in points["component"]])
            panel.set(xticks=[], yticks=[])
        svg = to_svg(figure)
    note = (
        "The plots show t − h on its two principal axes, coloured by component, for the largest relations with several."
    )
    return Exhibit("Each relation's components", note, svg, Table(rows, {"weight", "share of facts"}))


def _clusters(clusters: list[dict[str, Any]]) -> Exhibit:
    note = "The sampled partition that agrees best with the others. A cluster's most loyal members come first."
    return Exhibit("Clusters", note, None, clusters_table(clusters))


def _matrices(matrices: list[dict[str, Any]]) -> Exhibit:
    figure = Figure((10, 5.2 * math.ceil(len(matrices) / 2)), layout="constrained")
    for n, matrix in enumerate(matrices):
        panel = figure.add_subplot(math.ceil(len(matrices) / 2), 2, n + 1)
        panel.imshow(
            [[*map(int, row)] for row in matrix["digits"]], "Blues", vmin=0, aspect="auto", interpolation="none"
        )
        panel.set_title(printable(matrix["title"]), fontsize=9)
        panel.grid(False)
        sides = zip(
            (panel.yaxis, panel.xaxis), (panel.axhline, panel.axvline), matrix["names"], matrix["borders"], strict=True
        )
        for axis, line, names, borders in sides:
            named = [printable(name[:20]) for name in names] if len(names) <= _MOST_NAMED else []
            axis.set_ticks(
                range(len(named)), named, fontsize=min(8, 260 / len(names)), rotation=90 * (axis is panel.xaxis)
            )
            axis.set_tick_params(length=0)
            for border in borders:
                line(border + 0.5, color="#c44", linewidth=0.5)
    note = "Rows and columns are in order of cluster, and darker is more. Of many items, the commonest are drawn."
    return Exhibit("Co-clustering, and the data by cluster", note, to_svg(figure))


_KINDS: dict[str, Callable[[Any], Exhibit]] = {
    "phases": _phases,
    "components": _components,
    "clusters": _clusters,
    "matrices": _matrices,
}


@mpl.rc_context(STYLE)
def draw(exhibits: dict[str, Any]) -> list[Exhibit]:
    return [_KINDS[kind](content) for kind, content in exhibits.items() if kind in _KINDS]
