"""A trained graph with another test split, in the vocabulary that it has."""

import logging
from dataclasses import replace

import numpy as np

from kgx.config.dataset import DatasetConfig
from kgx.data.graph import Graph
from kgx.data.readers import within_range
from kgx.data.tables import FACTS, Records, Source
from kgx.errors import UserError

log = logging.getLogger(__name__)


def with_test(graph: Graph, source: Source, dataset: DatasetConfig, needs_values: bool) -> Graph:
    """It is a table of names, read with the run's `dataset.columns`.

    A fourth column holds confidences if they are needed, and otherwise marks false triples with 0 or −1.
    """
    entities, relations = ({name: n for n, name in enumerate(names)} for names in (graph.entities, graph.relations))
    records = list(Records(source, FACTS, dataset.encoding, dataset.columns))
    rows = np.array(
        [(entities.get(h, -1), relations.get(r, -1), entities.get(t, -1), value) for h, r, t, value in records]
    )
    is_known = (rows.reshape(-1, 4)[:, :3] >= 0).all(1)
    if not is_known.any():
        raise UserError("No row of the test file has a head, a relation and a tail that the run knows.")
    if not is_known.all():
        example = ", ".join(records[is_known.argmin()][:3])
        log.warning(
            "Leaving out %d of %d rows, with names that the run does not have, as in: %s",
            (~is_known).sum(),
            len(rows),
            example,
        )
    triples, values = rows[is_known, :3].astype(np.int64), rows[is_known, 3].astype(np.float32)
    if needs_values and isinstance(dataset.rescale, str):
        raise UserError(f"--test needs a run with dataset.rescale=[LOW,HIGH]: that of {dataset.rescale} is not kept.")
    if needs_values and isinstance(dataset.rescale, tuple):
        values = within_range(values, *dataset.rescale)
    if needs_values and not ((values >= 0) & (values <= 1)).all():
        raise UserError("The test file needs a fourth column of confidences from 0 to 1.")
    is_false = np.zeros(len(values), bool) if needs_values else values <= 0
    if is_false.all():
        raise UserError("The test file has no true triple.")
    negatives = {split: rows for split, rows in graph.negatives.items() if split != "test"}
    changed = replace(
        graph,
        splits=graph.splits | {"test": triples[~is_false]},
        values=graph.values and graph.values | {"test": values[~is_false]},
        negatives=negatives | ({"test": triples[is_false]} if is_false.any() else {}),
        further=(graph if needs_values else graph.stated()).splits["test"],
    )
    if seen := changed.in_train(changed.splits["test"]).sum():
        log.warning("%d of the test file's facts were trained on, which flatters the figures.", seen)
    return changed
