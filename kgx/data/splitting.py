"""Holding facts out, repeatably: the result depends on the set of facts and the seed, not on the order of the rows."""

import logging
import zlib
from dataclasses import replace

import numpy as np

from kgx.data.graph import SPLITS, Graph
from kgx.errors import UserError

log = logging.getLogger(__name__)

_ENOUGH, _PLENTY = 200, 20_000  # facts in a held-out split


def merge_repeats(graph: Graph, *splits: str) -> tuple[np.ndarray, np.ndarray]:
    """The distinct facts of these splits in order, and the mean confidence of each: 1 if they have none."""
    triples = np.concatenate([graph.splits[split] for split in splits])
    codes = graph.codes(triples)
    order = np.argsort(codes) if graph.values else None
    ordered = np.sort(codes) if order is None else codes[order]  # sorting is many times quicker than finding the order
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    facts = np.column_stack(np.unravel_index(ordered[starts], graph.shape))
    if order is None:
        return facts, np.ones(len(starts), np.float32)
    values = np.concatenate([graph.values[split] for split in splits], dtype=np.float64)[order]
    means = np.add.reduceat(values, starts) / np.diff(starts, append=len(order))
    return facts, means.astype(np.float32)


def _shuffle(graph: Graph, triples: np.ndarray, seed: int) -> np.ndarray:
    """An order by a hash of the names, in which facts keep their places among each other as a graph grows."""
    entities, relations = (
        np.array([zlib.crc32(name.encode()) for name in names], np.uint64)
        for names in (graph.entities, graph.relations)
    )
    keys = np.full(len(triples), seed, np.uint64)
    for part in entities[triples[:, 0]], relations[triples[:, 1]], entities[triples[:, 2]], 0:
        keys += part
        keys *= np.uint64(0xBF58476D1CE4E5B9)  # a multiplier of SplitMix64
        keys ^= keys >> np.uint64(31)
    return np.argsort(keys)


def spare_facts(graph: Graph, triples: np.ndarray, seed: int) -> np.ndarray:
    """The rows, in a random order, without which every entity and every relation still has a fact."""
    order = _shuffle(graph, triples, seed)
    spare = np.ones(len(triples), bool)
    heads, relations, tails = triples.take(order, axis=0).T
    for columns, count in ((heads, tails), len(graph.entities)), ((relations,), len(graph.relations)):
        first = np.full(count, len(triples))
        for ids in columns:
            np.minimum.at(first, ids, np.arange(len(triples)))
        spare[first[first < len(triples)]] = False
    return order[spare]


def hold_out(graph: Graph, share: float | None, seed: int, name: str) -> Graph:
    """The graph with each split that it lacks taken from its training facts, once repeats among those are merged."""
    missing = [split for split in SPLITS if split not in graph.splits]
    if not missing:
        return graph
    triples, values = merge_repeats(graph, "train")
    if repeats := len(graph.splits["train"]) - len(triples):
        log.info("%s: merged %s repeated rows.", name, f"{repeats:,}")
    facts, spare = len(triples), spare_facts(graph, triples, seed)
    wanted = round(share * facts if share else min(max(facts / 20, min(facts / 10, _ENOUGH)), _PLENTY)) or 1
    size = min(wanted, len(spare) // len(missing))
    if size == 0:
        raise UserError(
            f"{name} has too few facts to hold any out for evaluation: of its {facts:,}, nearly each is the only one "
            "about some entity. Add facts, or give a folder of train, valid and test files."
        )
    if size < wanted or size < 20:
        log.warning(
            "%s: only %d facts could be held out for each of %s, so the figures are rough.", name, size, missing
        )
    rows = {split: np.sort(spare[n * size : (n + 1) * size]) for n, split in enumerate(missing)}
    rows["train"] = np.delete(np.arange(facts), spare[: len(missing) * size])
    return replace(
        graph,
        splits=graph.splits | {split: triples[chosen] for split, chosen in rows.items()},
        values=graph.values and graph.values | {split: values[chosen] for split, chosen in rows.items()},
    )


def without_unseen(graph: Graph, rule: str, name: str) -> Graph:
    """Apply `dataset.unseen`. Dropping such facts also drops their entities from the candidates, as PyKEEN does."""
    counts = {split: graph.unseen(split) for split in ("valid", "test") if rule != "keep"}
    if not any(counts.values()):
        return graph
    found = f"{name} has {counts['valid']:,} valid and {counts['test']:,} test facts about entities that train lacks"
    if rule == "error" or any(count == len(graph.splits[split]) for split, count in counts.items()):
        raise UserError(f"{found}. dataset.unseen=keep ranks them with the others.")
    log.warning("%s. They are dropped.", found)
    kept = {split: ~graph.has_unseen(triples) for split, triples in graph.splits.items()}
    return replace(
        graph,
        splits={split: triples[kept[split]] for split, triples in graph.splits.items()},
        values={split: values[kept[split]] for split, values in graph.values.items()},
        negatives={split: triples[~graph.has_unseen(triples)] for split, triples in graph.negatives.items()},
    ).in_order()
