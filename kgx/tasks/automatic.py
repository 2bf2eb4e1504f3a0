"""The values of `auto` settings, which follow from the graph's size."""

import math
from typing import Any

from kgx.config.schema import Config
from kgx.data.graph import Graph

_WEIGHTS = 100_000_000  # past a table of this size, vectors get shorter
_FEWEST_STEPS = 2000
_SIGHTINGS = 300  # how often training should meet the average entity in a fact
_PAIRS_A_FACT = 2000  # training on one fact costs about as much as scoring this many pairs


def _power_of_two(value: float, low: int, high: int) -> int:
    return min(max(2 ** round(math.log2(value)), low), high)


def fill_in(config: Config, graph: Graph) -> Config:
    """The config with a number for each `auto` of an embedding and its training."""
    facts, entities = len(graph.splits["train"]), len(graph.entities)
    degree = graph.degree
    train: dict[str, Any] = config.train.model_dump()

    def fill(key: str, value: float | None) -> None:
        train[key] = value if train[key] == "auto" else train[key]

    dim: Any = config.model.model_dump()["dim"]
    dim = _power_of_two(_WEIGHTS / entities, 128, 256) if dim == "auto" else dim
    fill("batch_size", _power_of_two(facts / 100, 128, 1024))
    if train["negatives"] == "all":
        train |= {"negatives": entities, "shared_negatives": True}
    fill("penalty", 0.03)
    fill("relation_prediction", 0.0)
    # A large shared pool finds hard negatives cheaply, but on a sparse graph it leaves most rows untouched too long.
    fill("shared_negatives", graph.is_dense)
    fill("negatives", min(entities, 512) if train["shared_negatives"] else 32)
    fill("backward_negatives", 12 if train["shared_negatives"] else None)
    fill("lr", float(f"{train['relative_lr'] * max(train['margin'], 1) / dim:.3g}"))
    per_epoch = math.ceil(facts / train["batch_size"])
    # An entity learns from the facts it is in, so a sparse graph needs more epochs than a dense one.
    epochs = min(max(_SIGHTINGS / degree, 20), 100)
    fill("epochs", math.ceil((train["max_steps"] or max(_FEWEST_STEPS, epochs * per_epoch)) / per_epoch))
    ranked = 2 * entities * min(len(graph.splits["valid"]), train["validate_sample"] or math.inf)
    affordable = 5 * ranked / (facts * _PAIRS_A_FACT)  # so that validation takes at most about a fifth of the time
    planned = min(train["epochs"], (train["max_steps"] or math.inf) / per_epoch)
    fill("validate_every", math.ceil(max(planned / 20, affordable)))
    return config.with_values(model={"dim": dim}, train=train)
