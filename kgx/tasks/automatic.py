"""The values of `auto` settings, which follow from the graph's size."""

import math
from typing import Any

from kgx.config.schema import Config
from kgx.data.graph import Graph


def _power_of_two(value: float, low: int, high: int) -> int:
    return min(max(2 ** round(math.log2(value)), low), high)


def settle(config: Config, graph: Graph) -> Config:
    """The config with a number for each `auto` of training, and with the data's hash."""
    facts, entities = len(graph.splits["train"]), len(graph.entities)
    train: dict[str, Any] = config.train.model_dump()

    def fill(key: str, value: float) -> None:
        train[key] = value if train[key] == "auto" else train[key]

    dim = _power_of_two(facts**0.5, 64, 256) if config.model.dim == "auto" else config.model.dim
    fill("batch_size", _power_of_two(facts / 100, 128, 1024))
    fill("negatives", min(entities, 1024) if train["shared_negatives"] else _power_of_two(entities / 4, 8, 64))
    fill("lr", float(f"{train['relative_lr'] * max(train['margin'], 1) / dim:.3g}"))
    per_epoch = math.ceil(facts / train["batch_size"])
    fill("epochs", math.ceil((train["max_steps"] or max(2000, 50 * per_epoch)) / per_epoch))
    fill("validate_every", math.ceil(min(train["epochs"], (train["max_steps"] or math.inf) / per_epoch) / 20))
    return config.model_copy(
        update={
            "dataset": config.dataset.model_copy(update={"sha256": graph.digest}),
            "model": config.model.model_copy(update={"dim": dim}),
            "train": config.train.model_copy(update=train),
        }
    )


def total_steps(config: Config, graph: Graph) -> int:
    """How many steps a settled config takes, unless it stops early."""
    train: Any = config.train
    by_epochs = train.epochs * math.ceil(len(graph.splits["train"]) / train.batch_size)
    return min(by_epochs, train.max_steps or by_epochs)
