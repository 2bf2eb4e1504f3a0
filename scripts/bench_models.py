"""Every link-prediction model on WN18RR, beside PyKEEN's version or, if it has none, beside its nearest relative.

The work is that of `contenders`, at a size that PyKEEN finishes in seconds. Ranking is also set beside the bare matrix
product of as many queries with the entities' table.
"""

import argparse
import functools

import torch

from kgx.config.compose import tasks_of
from kgx.config.tree import options
from kgx.kernels.comparisons import DOT
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import say, show
from scripts.contenders import BATCH, Kgx, PyKeen
from scripts.measure import alone, median_seconds

RELATIVES = {"mtranse": "transe", "protate": "rotate", "mtransh": "transh", "mtransd": "transd", "transg": "transe"}
RELATIVES |= {"linked": "complex"}
NARROWER = {"transr": 4, "rescal": 4}  # by this factor, since PyKEEN copies a matrix for each triple
# ConvE's batch normalisation allows no parts of a batch, and HolE's larger parts fill 24 GB.
CHUNKS = {"conve": ((BATCH,), (16,)), "hole": ((8, 32), (1, 2))}
COMPONENTS = 3


def ours(name: str, dim: int) -> tuple[float, float, float | None]:
    """Seconds for a step, for a ranked query and, for a dot product, for a query's share of the bare one."""
    contender = Kgx(name, dim=dim // NARROWER.get(name, 1))
    model, share, bare = contender.task.model, 1, None
    if name == "transg":
        share = COMPONENTS
        model.get_buffer("counts").fill_(COMPONENTS)
    step = contender.step_seconds(0) / share
    model.eval()
    if model.comparison == DOT:
        table = model.entities.weight.detach()
        queries, out = table[:800].clone(), torch.empty(800, len(table))
        bare = median_seconds(lambda: torch.mm(queries, table.T, out=out), 1) / len(queries)
    return step, contender.query_seconds(0) / share, bare


def theirs(name: str, dim: int) -> tuple[float, float]:
    """At the better of two sizes for the facts that it takes at a time."""
    contender = PyKeen(name, dim // NARROWER.get(name, 1))
    for_steps, for_ranking = CHUNKS.get(name, ((32, 128), (2, 16)))
    return min(map(contender.step_seconds, for_steps)), min(map(contender.query_seconds, for_ranking))


def main() -> None:
    names = [name for name in options("model") if "link_prediction" in tasks_of(name)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=names)
    parser.add_argument("--dim", type=int, default=200)
    wanted, dim = (arguments := parser.parse_args()).models, arguments.dim
    times = functools.cache(lambda name: ours(name, dim))
    rows: list[Row] = []
    for name in wanted:
        step, query, bare = times(name)
        row: Row = {"model": name, "ms a step": round(1000 * step, 1), "queries/s": round(1 / query)}
        if name in RELATIVES:
            other = times(RELATIVES[name])
            row |= {
                "beside": RELATIVES[name],
                "step ratio": round(other[0] / step, 2),
                "ranking ratio": round(other[1] / query, 2),
            }
        else:
            peer = alone(theirs, name, dim).value
            row |= {"beside": "PyKEEN", "step ratio": round(peer[0] / step), "ranking ratio": round(peer[1] / query)}
        rows.append(row | {"÷ bare product": bare and round(query / bare, 2)})
        say(str(rows[-1]))
    show(Table(rows, note="A ratio is the other's time over kgx's. TransG's times are per component."), "markdown")


if __name__ == "__main__":
    main()
