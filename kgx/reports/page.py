"""The report as one HTML page that loads nothing from elsewhere."""

import math
import secrets
from collections import defaultdict
from importlib.resources import files
from itertools import combinations
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from kgx.files import write_text
from kgx.reports import charts, exhibits
from kgx.reports.formats import heading
from kgx.reports.results import Pool, Standings
from kgx.reports.tables import breakdown_table, main_table, write_tables


def write_report(standings: Standings, folder: Path) -> Path:
    """Write the tables and the page, and return the page's path."""
    write_tables(standings, folder)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["heading"] = heading
    template = environment.from_string(files("kgx.reports").joinpath("page.html").read_text(encoding="utf-8"))
    sections = [_section(pools, standings) for pools in standings.contests.values() if pools[0].finished]
    page = template.render(
        table=main_table(standings),
        sections=sections,
        runs=len(standings.results),
        nonce=secrets.token_hex(8),
    )
    write_text(folder / "report.html", page)
    return folder / "report.html"


def _section(pools: list[Pool], standings: Standings) -> dict[str, Any]:
    pools, metric = [pool for pool in pools if pool.finished], standings.metrics[pools[0].dataset]
    axes = [key for key in standings.axes if len({repr(pool.first.settings.get(key)) for pool in pools}) > 1]
    compared, keys = _like_for_like(pools, axes)
    frame, winner = charts.scores(compared, keys, metric), pools[0]
    breakdown = (winner.first.metrics or {})["breakdown"]["test"]
    return {
        "winner": winner,
        "metric": metric,
        "reliability": charts.reliability(breakdown["calibration"]) if "calibration" in breakdown else None,
        "exhibits": exhibits.draw((winner.first.metrics or {}).get("exhibits", {})),
        "first_round": keys != axes,
        "curves": charts.learning_curves(pools, axes, metric),
        "effects": [charts.effect(frame, key, metric) for key in keys],
        "heat_maps": [charts.heat_map(frame, down, across, metric) for down, across in combinations(keys, 2)],
        "breakdowns": {kind: breakdown_table(kind, groups) for kind, groups in breakdown.items()},
    }


def _like_for_like(pools: list[Pool], axes: list[str]) -> tuple[list[Pool], list[str]]:
    """Halving trains some settings again for longer. Its first round is the one in which all met on equal terms."""
    keys = [key for key in axes if key not in ("train.max_steps", "train.epochs")]
    rounds: dict[str, list[Pool]] = defaultdict(list)
    for pool in pools:
        rounds[repr([pool.first.settings.get(key) for key in keys])].append(pool)
    if len({len(members) for members in rounds.values()}) == 1:
        return pools, axes
    return [
        min(members, key=lambda p: p.first.settings.get("train.max_steps") or math.inf) for members in rounds.values()
    ], keys
