"""The values of `auto` settings, which follow from the graph's size."""

import math
from typing import Any

from kgx.config.schema import Config
from kgx.data.findings import echoed_share
from kgx.data.graph import Graph

_WEIGHTS = 100_000_000  # past a table of this size, vectors get shorter
_LARGE = 100_000  # facts
_MOST_SEEN = 16_000_000  # facts in all epochs, past which a thorough training gets fewer
_MOST_RELATIONS = 500  # past which predicting them costs more than the rest of a step
_MOST_STOOD_FOR = 20  # entities for each weighed negative, past which the weights are too noisy
_FEWEST_STEPS = 2000
_SIGHTINGS = 300  # how often training should meet the average entity in a fact
_PAIRS_A_FACT = 2000  # training on one fact costs about as much as scoring this many pairs


def _power_of_two(value: float, low: int, high: int) -> int:
    return min(max(2 ** round(math.log2(value)), low), high)


class _Training(dict[str, Any]):
    def fill(self, key: str, value: float | None) -> None:
        if self[key] == "auto":
            self[key] = value


def fill_in(config: Config, graph: Graph, has_links: bool = False) -> Config:
    """The config with a number for each `auto` of an embedding and its training."""
    facts, train = len(graph.splits["train"]), _Training(config.train.model_dump())
    # A softmax goes on gaining from more negatives and more epochs, where there are facts enough.
    is_thorough = train["loss"] == "cross_entropy" and graph.is_dense and facts >= _LARGE
    dim: Any = config.model.model_dump()["dim"]
    dim = _power_of_two(_WEIGHTS / len(graph.entities) / (1 + is_thorough), 128, 256) if dim == "auto" else dim
    train.fill("batch_size", _power_of_two(facts / 100, 128, 1024))
    train.fill("lr", float(f"{train['relative_lr'] * max(train['margin'], 1) / dim:.3g}"))
    _fill_negatives(train, graph, is_thorough)
    _fill_loss(train, graph, is_thorough, has_links)
    _fill_length(train, graph, is_thorough)
    return config.with_values(model={"dim": dim}, train=dict(train))


def _fill_negatives(train: _Training, graph: Graph, is_thorough: bool) -> None:
    entities = len(graph.entities)
    if train["negatives"] == "all":
        train.update(negatives=entities, shared_negatives=True)
    # A large shared pool finds hard negatives cheaply, but on a sparse graph it leaves most rows untouched too long.
    train.fill("shared_negatives", graph.is_dense and not train["typed_negatives"])
    train.fill("negatives", min(entities, 1024 if is_thorough else 512) if train["shared_negatives"] else 32)
    train.fill("backward_negatives", 12 if train["shared_negatives"] else None)


def _fill_loss(train: _Training, graph: Graph, is_thorough: bool, has_links: bool) -> None:
    """Facts that echo another are to be remembered against likely rivals. Others need a true softmax, and smoothing."""
    has_few_relations = graph.is_dense and 1 < len(graph.relations) <= _MOST_RELATIONS
    train.fill("relation_prediction", (4.0 if is_thorough else 2.0) * has_few_relations)
    is_needed = "auto" in (train["penalty"], train["frequent_negatives"], train["importance"])
    echoed = echoed_share(graph) if is_needed else 0.0
    is_remembered = is_thorough and echoed > 0.5
    train.fill("frequent_negatives", 0.5 * is_remembered)
    can_stand_for_all = len(graph.entities) <= _MOST_STOOD_FOR * train["negatives"] and not train["frequent_negatives"]
    # On a smaller graph, weighing helps a model that has a bonus for links, and harms one that has none.
    is_sampled = train["loss"] == "cross_entropy" and graph.is_dense and train["negatives"] < len(graph.entities)
    train.fill(
        "importance", 0.7 * (can_stand_for_all and (is_thorough or (has_links and is_sampled and echoed <= 0.5)))
    )
    strength = 0.12 if train["importance"] or is_remembered else 0.05
    train.fill("penalty", round(max(0.003, strength * (1 - echoed) ** 2), 4))


def _fill_length(train: _Training, graph: Graph, is_thorough: bool) -> None:
    facts = len(graph.splits["train"])
    per_epoch = math.ceil(facts / train["batch_size"])
    # An entity learns from the facts it is in, so a sparse graph needs more epochs than a dense one.
    epochs = min(max(_SIGHTINGS / graph.degree, min(50, _MOST_SEEN / facts) if is_thorough else 0, 20), 100)
    train.fill("epochs", math.ceil((train["max_steps"] or max(_FEWEST_STEPS, epochs * per_epoch)) / per_epoch))
    ranked = 2 * len(graph.entities) * min(len(graph.splits["valid"]), train["validate_sample"] or math.inf)
    affordable = 5 * ranked / (facts * _PAIRS_A_FACT)  # so that validation takes at most about a fifth of the time
    planned = min(train["epochs"], (train["max_steps"] or math.inf) / per_epoch)
    train.fill("validate_every", math.ceil(max(planned / 20, affordable)))
