"""A graph from one table of facts, or from a folder of splits as benchmarks ship them."""

import logging
import math
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np

from kgx.config.dataset import DatasetConfig
from kgx.data.columns import regular_columns
from kgx.data.dataset import Arrays, Numbering
from kgx.data.folders import data_files, find_file
from kgx.data.graph import SOFT, SPLITS, Graph
from kgx.data.matrix import matrix_header, matrix_records
from kgx.data.splitting import hold_out, without_unseen
from kgx.data.tables import FACTS, Records, Source, may_hide_a_header, read_rows
from kgx.errors import UserError

log = logging.getLogger(__name__)

Record = tuple[str, str, str, float]

_STEMS = {"train": ("train", "training"), "valid": ("valid", "val", "dev", "validation"), "test": ("test", "testing")}
_FEWEST_UNDER_A_HEADER = 10
_BLOCK = 256  # records


def read_graph(source: Source, dataset: DatasetConfig) -> Graph:
    """Splits that the source lacks are held out of its training facts."""
    folder = source if isinstance(source, Path) and source.is_dir() else None
    sources: dict[str, Source] = dict(_files(folder)) if folder else {"train": source}
    entities, relations = Numbering(), Numbering()
    header = matrix_header(sources["train"], dataset.encoding) if len(sources) == 1 and not dataset.columns else None
    tables: Arrays = {}
    for part, file in sources.items():
        records = _records(file, dataset) if header is None else matrix_records(file, header, dataset.encoding)
        tables[part] = _numbered(records, entities, relations)
        if len(tables[part]) == 0 and part != SOFT:
            raise UserError(f"{_name(file)} holds no facts. Each row should be a head, a relation and a tail.")
    names = list(entities), list(relations)
    if folder:
        # OpenKE's maps often stand beside facts that are written by name, and those names may be numbers too.
        ending = "2id" if _is_openke(sources["train"]) else "_id"
        files = [find_file(folder, kind + ending) for kind in ("entity", "relation")]
        names = _named(names[0], files[0], "entity", dataset), _named(names[1], files[1], "relation", dataset)
    if header is None and not _is_openke(sources["train"]) and may_hide_a_header(sources["train"], dataset.encoding):
        tables = _without_header(tables, *names)
    graph = _assembled(tables, *names, sources)
    graph = replace(graph.in_order(), is_matrix=header is not None)
    share = None if dataset.holdout == "auto" else dataset.holdout
    graph = hold_out(_rescaled(graph, dataset), share, dataset.split_seed, _name(source))
    return without_unseen(graph, dataset.unseen, _name(source))


def _numbered(records: Iterable[Record], entities: Numbering, relations: Numbering) -> np.ndarray:
    """[n, 4]: three ids, and a number or NaN."""
    readers = entities.__getitem__, relations.__getitem__, entities.__getitem__, float
    if isinstance(records, Records) and (columns := regular_columns(records)):
        table = np.full((len(columns[0].places), 4), math.nan)
        for out, read, (distinct, places) in zip(table.T, readers, columns, strict=False):
            out[:] = np.fromiter(map(read, distinct), float)[places]
        return table
    numbers = array("d")
    for block in batched(records, _BLOCK, strict=False):  # by column, the look-ups' waits for memory overlap
        parts = zip(readers, zip(*block, strict=True), strict=True)
        numbers.frombytes(np.column_stack([np.fromiter(map(read, cells), float) for read, cells in parts]).tobytes())
    return np.frombuffer(numbers).reshape(-1, 4)


def _name(source: Source) -> str:
    return str(source) if isinstance(source, Path) else "The DataFrame"


def _files(folder: Path) -> dict[str, Path]:
    """The file of each part that the folder has. A part such as `test_negatives` belongs to its split."""
    found = {SOFT: find_file(folder, "softlogic")}
    for split, stems in _STEMS.items():
        found[split] = find_file(folder, *stems) or find_file(folder, *(f"{stem}2id" for stem in stems))
        for kind in ("negatives", "with_neg") if split != "train" else ():
            found[f"{split}_{kind}"] = find_file(folder, *(f"{stem}_{kind}" for stem in stems))
    if found["train"]:
        return {part: file for part, file in found.items() if file}
    if len(files := data_files(folder)) == 1 and not any(found.values()):
        return {"train": files[0]}
    raise UserError(f"{folder} has no train file. Give a folder of train, valid and test files, or one file of facts.")


def _is_openke(source: Source) -> bool:
    return isinstance(source, Path) and source.name.lower().partition(".")[0].endswith("2id")


def _records(source: Source, dataset: DatasetConfig) -> Iterable[Record]:
    if isinstance(source, Path) and _is_openke(source):  # head, tail, relation
        return ((h, r, t, math.nan) for h, t, r, *_ in read_rows(source, 3, dataset.encoding))
    return Records(source, FACTS, dataset.encoding, dataset.columns)


def _named(ids: list[str], file: Path | None, kind: str, dataset: DatasetConfig) -> list[str]:
    """The names that a map in the folder gives these ids. Facts that are written by name need none."""
    if not file or not all(map(str.isdecimal, ids)):
        return ids
    rows = [(row[0], row[1]) for row in read_rows(file, 2, dataset.encoding)]
    by_id = max(({number: name for name, number in rows}, dict(rows)), key=lambda m: len(m.keys() & ids))
    for missing in (number for number in ids if number not in by_id):
        raise UserError(f"{file} has no name for the {kind} {missing}.")
    uses = Counter(by_id[number] for number in ids)
    return [by_id[number] + f" #{number}" * (uses[by_id[number]] > 1) for number in ids]


def _without_header(tables: Arrays, entities: list[str], relations: list[str]) -> Arrays:
    """A first row none of whose three names is in any other row is a header in words that kgx does not know."""
    first = tables["train"][0, :3]
    rest = {part: table[1:] if (table[:1, :3] == first).all() else table for part, table in tables.items()}
    if len(rest["train"]) < _FEWEST_UNDER_A_HEADER or not all(map(len, rest.values())):
        return tables
    if any((table[:, 1] == first[1]).any() or np.isin(table[:, 0:3:2], first[::2]).any() for table in rest.values()):
        return tables
    names = entities[int(first[0])], relations[int(first[1])], entities[int(first[2])]
    log.warning("Taking the first row (%s) for a header over head, relation and tail.", ", ".join(names))
    return rest


def _assembled(tables: Arrays, entities: list[str], relations: list[str], sources: dict[str, Source]) -> Graph:
    """A fourth column is a confidence if the training facts have one, and otherwise labels a triple true or false."""
    is_uncertain = not np.isnan(tables["train"][0, 3])
    graph = Graph(entities, relations, {})
    for part, table in tables.items():
        triples, values = table[:, :3].astype(np.int64), table[:, 3].astype(np.float32)
        split, _, kind = part.partition("_")
        has_values = not np.isnan(values[:1]).any()
        if kind:
            graph.negatives[split] = triples[values <= 0] if kind == "with_neg" else triples
        elif is_uncertain:
            if not has_values:
                raise UserError(f"{_name(sources[part])} has no confidences, but the training facts have.")
            graph.splits[split], graph.values[split] = triples, values
        elif split in SPLITS and has_values:
            if not (np.isin(values, (-1, 0, 1)).all() and (values > 0).any()):
                raise UserError(
                    f"{_name(sources[part])} has a fourth column, and the training facts have none. "
                    "It should then be 1 for a true triple, and 0 or -1 for a false one."
                )
            graph.splits[split] = triples[values > 0]
            if (values <= 0).any():
                graph.negatives[split] = triples[values <= 0]
        elif split in SPLITS:
            graph.splits[split] = triples
    return graph


def within_range(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """From a stated range to [0, 1], allowing for the rounding of float32."""
    shares = (values.astype(np.float64) - low) / (high - low)
    if (np.abs(shares - 0.5) > 0.500001).any():
        raise UserError(f"Some confidences lie outside dataset.rescale=[{low:g},{high:g}]. Widen it, or use minmax.")
    return shares.clip(0, 1).astype(np.float32)


def _rescaled(graph: Graph, dataset: DatasetConfig) -> Graph:
    """`minmax` and `log` take their range from the training file, and put its weakest fact at 0.1, as UKGE does."""
    if dataset.rescale is None:
        return graph
    if not graph.values:
        raise UserError("dataset.rescale applies to a fourth column of confidences, and these facts have none.")
    if isinstance(dataset.rescale, tuple):
        return replace(graph, values={split: within_range(v, *dataset.rescale) for split, v in graph.values.items()})
    values = {split: column.astype(np.float64) for split, column in graph.values.items()}
    if dataset.rescale == "log":
        if any((column <= 0).any() for column in values.values()):
            raise UserError("dataset.rescale=log needs confidences above 0. Use dataset.rescale=minmax.")
        values = {split: np.log(column) for split, column in values.items()}
    low, high, floor = values["train"].min(), values["train"].max(), 0.1
    low -= low == high
    scaled = {
        split: (floor + (1 - floor) * (column - low) / (high - low)).clip(0, 1) for split, column in values.items()
    }
    return replace(graph, values={split: column.astype(np.float32) for split, column in scaled.items()})
