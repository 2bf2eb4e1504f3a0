"""Starting from an earlier run's weights, matched by name, for a graph that has grown."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from kgx.config.schema import Config
from kgx.data.graph import Graph
from kgx.errors import UserError
from kgx.runs.stored import Run
from kgx.tasks.embedding import EmbeddingTask

log = logging.getLogger(__name__)

_BY_ENTITY, _BY_RELATION = ("entities", "variances"), ("relations", "weights", "counts")


def earlier_run(config: Config) -> Run | None:
    """A class from outside kgx is imported only if these settings name it too."""
    settings: Any = config
    if not (path := getattr(config.train, "warm_start", None)):
        return None
    run = Run(path, trust=True)
    ours, theirs = (each.model.model_dump() for each in (config, run.config))
    if _is_extension(config, run):
        theirs["name"] = ours["name"]
    keys = [key for key in ("name", "target", "dim", "reciprocal") if ours.get(key) not in (theirs.get(key), "auto")]
    if keys or run.config.task != settings.task:
        needed = " ".join(f"{'model' if key == 'name' else f'model.{key}'}={theirs.get(key)}" for key in keys)
        raise UserError(
            f"train.warm_start: {path} is another kind of model. Set {needed or f'task={run.config.task}'}."
        )
    return run


def _is_extension(config: Config, earlier: Run) -> bool:
    """Whether the model is the earlier one with further weights at the front of a relation's row."""
    return (config.model.name, earlier.config.model.name) == ("transr", "transe")


def _places(names: list[str], among: list[str]) -> np.ndarray:
    ids = {name: n for n, name in enumerate(among)}
    return np.array([ids.get(name, -1) for name in names])


def without_leaks(graph: Graph, earlier: Run) -> Graph:
    """The graph with every held-out fact that the earlier run trained on moved to train."""
    old: Graph = earlier.trained_data
    entities, relations = _places(graph.entities, old.entities), _places(graph.relations, old.relations)
    splits, values = dict(graph.splits), dict(graph.values)
    for split in "valid", "test":
        head, relation, tail = splits[split].T
        there = np.column_stack([entities[head], relations[relation], entities[tail]])
        is_seen = (there >= 0).all(1) & old.in_train(there.clip(0))
        if is_seen.all():
            raise UserError(f"{earlier.path} trained on every {split} fact, so none can judge a warm start. Add facts.")
        for arrays in filter(None, (splits, values)):
            arrays["train"], arrays[split] = (
                np.concatenate([arrays["train"], arrays[split][is_seen]]),
                arrays[split][~is_seen],
            )
        if is_seen.any():
            log.info("%d %s facts move to train, since %s was trained on them.", is_seen.sum(), split, earlier.path)
    return replace(graph, splits=splits, values=values)


@torch.no_grad()
def warm_start(task: EmbeddingTask, earlier: Run) -> None:
    """New entities and relations keep their starting weights."""
    old: Any = earlier.task
    entities, relations = (
        _places(task.graph.entities, old.graph.entities),
        _places(task.graph.relations, old.graph.relations),
    )
    theirs, directions = old.model.state_dict(), 1 + task.embedding.frame.reciprocal
    for key, weight in task.model.state_dict().items():
        part, source = key.removeprefix("embedding.").partition(".")[0], theirs.get(key, weight).to(weight.device)
        if part in task.embedding.calibrated:  # which this run's own validation decides
            continue
        places = entities if part in _BY_ENTITY else relations if part in _BY_RELATION else np.zeros(1, np.int64)
        blocks = directions if part in _BY_RELATION else 1
        size = (
            len(old.graph.entities) if part in _BY_ENTITY else len(old.graph.relations) if part in _BY_RELATION else 1
        )
        rows, old_rows = weight.view(blocks, len(places), -1), source.reshape(blocks, size, -1)
        if _is_extension(task.config, earlier):
            rows = rows[..., -old_rows.shape[2] :]
        if rows.shape[2] != old_rows.shape[2]:
            raise UserError(f"train.warm_start: {earlier.path} has {key} of another size. Give the model its settings.")
        rows[:, np.flatnonzero(places >= 0)] = old_rows[:, places[places >= 0]]
    log.info("%d of %d entities start from %s.", (entities >= 0).sum(), len(entities), earlier.path)
