"""Every link-prediction model under settings that nothing was tuned to, as a ratio to its time under usual ones.

A time is that of a step and of a ranked query. The graphs are random, and the size of FB15K-237's entities.
"""

import argparse
from typing import Any

import numpy as np
import torch

from kgx.config.compose import compose, tasks_of
from kgx.config.tree import options
from kgx.data.graph import Graph
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import say, show
from kgx.runs.request import prepare
from kgx.tasks.link_prediction import LinkPrediction
from scripts.measure import median_seconds

ENTITIES, FACTS, HELD_OUT = 15_000, 100_000, 300
CASES: dict[str, dict[str, Any]] = {
    "usual": {},
    "dim 67": {"model.dim": 67},
    "one negative": {"train.negatives": 1},
    "3,000 relations": {"relations": 3000},
    "a hub": {"hub": 0.3},
}


def graph_of(relations: int, hub: float) -> Graph:
    """The share `hub` of the facts have one relation and one tail."""
    rng = np.random.default_rng(0)
    facts = rng.integers([ENTITIES, relations, ENTITIES], size=(FACTS + 2 * HELD_OUT, 3))
    facts[rng.random(len(facts)) < hub, 1:] = 0
    splits = dict(zip(("train", "valid", "test"), np.split(facts, [FACTS, FACTS + HELD_OUT]), strict=True))
    return Graph([f"e{n}" for n in range(ENTITIES)], [f"r{n}" for n in range(relations)], splits)


def seconds(model: str, case: dict[str, Any]) -> np.ndarray:
    settings: dict[str, Any] = {"model": model, "model.dim": 64, "train.batch_size": 1024, "train.negatives": 32} | case
    graph = graph_of(settings.pop("relations", 20), settings.pop("hub", 0))
    task = LinkPrediction(prepare(compose(settings), settings, graph).config, graph, torch.device("cpu"))
    step = median_seconds(task.trainer().step, 0.2)
    task.model.eval()
    return np.array([step, median_seconds(lambda: task.evaluate("test"), 0) / (2 * HELD_OUT)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[m for m in options("model") if "link_prediction" in tasks_of(m)])
    rows: list[Row] = []
    for model in parser.parse_args().models:
        usual, *others = (seconds(model, case) for case in CASES.values())
        ratios = (", ".join(f"{ratio:.1f}" for ratio in times / usual) for times in others)
        rows.append({"model": model, "ms a step": round(1e3 * usual[0].item(), 1), "µs a query": round(1e6 * usual[1])})
        rows[-1] |= dict(zip(list(CASES)[1:], ratios, strict=True))
        say(str(rows[-1]))
    show(Table(rows, note="Each pair is a step's ratio, then a query's."), "markdown")


if __name__ == "__main__":
    main()
