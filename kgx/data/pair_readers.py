"""A pair of graphs from a folder: DBP15K's layouts, OpenEA's and MED-BBK-9K's, or a user's own."""

import json
import logging
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kgx.config.dataset import DatasetConfig
from kgx.data.cells import suffix_of
from kgx.data.folders import find_file, need_file
from kgx.data.graph import SPLITS, Fact
from kgx.data.pair import GraphPair, Layout, Side, shuffled
from kgx.data.tables import ATTRIBUTES, FACTS, LINKS, Records, read_rows
from kgx.errors import UserError

log = logging.getLogger(__name__)

Link = tuple[str, str]

_GRAPH = ("graph{}", "rel_triples_{}", "triples_{}", "facts_{}", "kg{}")
_ATTRIBUTES = ("attributes{}", "attr_triples_{}", "att_triples_{}", "attrs_{}")
_LINKS = ("links", "ent_links", "known_links", "alignment")
_TRAINING_SHARE = {"dbp15k": 0.3, "openea": 0.3, "own": 0.8}  # of the links, validation's part included
_VALIDATION_SHARE = {"dbp15k": 0.1, "openea": 1 / 3, "own": 0.2}  # of the training links


@dataclass
class _Text:
    """A graph as its files have it."""

    facts: list[Fact]
    literals: list[Fact]
    listed: list[str] = field(default_factory=list)
    translations: dict[str, str] = field(default_factory=dict)

    @property
    def entities(self) -> set[str]:
        return {*self.listed, *(row[0] for row in self.literals), *(name for row in self.facts for name in row[::2])}


def is_pair(folder: Path) -> bool:
    stems = (stem.format(n) for n in (1, 2) for stem in (*_GRAPH, "ent_ids_{}"))
    return not find_file(folder, "train", "training") and any(find_file(folder, stem) for stem in stems)


def read_pair(folder: Path, dataset: DatasetConfig) -> GraphPair:
    layout: Layout
    if find_file(folder, "ent_ids_1"):
        layout, (graphs, links) = "dbp15k", _dbp15k(folder, dataset)
    else:
        layout = "openea" if find_file(folder, "rel_triples_1") and find_file(folder, "ent_links") else "own"
        graphs = [_graph(folder, n, dataset) for n in (1, 2)]
        links = _given_links(folder, dataset, [graph.entities for graph in graphs])
    _check_one_to_one([link for part in links.values() for link in part], folder)
    # OpenEA's proportions, which MED-BBK-9K follows, have a validation split of their own.
    refit = bool(dataset.seed_ratio) or not ("valid" in links or (layout == "openea" and "all" in links))
    links = _split(links, layout, dataset, folder)
    first, second = (
        Side.from_facts(
            n, g.facts, g.literals, [*g.listed, *(link[n] for part in links.values() for link in part)], g.translations
        )
        for n, g in enumerate(graphs)
    )
    sources, targets = ({name: n for n, name in enumerate(side.entities)} for side in (first, second))
    ids = {split: np.array(sorted((sources[s], targets[t]) for s, t in links[split]), np.int64) for split in SPLITS}
    return GraphPair((first, second), ids, layout, refit)


def _stems(patterns: tuple[str, ...], number: int) -> list[str]:
    return [pattern.format(number) for pattern in patterns]


def _graph(folder: Path, number: int, dataset: DatasetConfig) -> _Text:
    patterns = (_GRAPH[1], *_GRAPH) if find_file(folder, "ent_links") else _GRAPH  # the first is named if none is there
    file = need_file(folder, *_stems(patterns, number))
    facts = [row[:3] for row in Records(file, FACTS, dataset.encoding, dataset.columns)]
    if not facts:
        raise UserError(f"{file} holds no facts. Each row should be a head, a relation and a tail.")
    own = list(Records(file, ATTRIBUTES, dataset.encoding)) if suffix_of(file) == ".nt" else []
    return _Text(facts, own + _literals(folder, number, dataset))


def _literals(folder: Path, number: int, dataset: DatasetConfig) -> list[Fact]:
    file = find_file(folder, *_stems(_ATTRIBUTES, number))
    return list(Records(file, ATTRIBUTES, dataset.encoding)) if file else []


def _given_links(folder: Path, dataset: DatasetConfig, entities: list[set[str]]) -> dict[str, list[Link]]:
    """The splits that the folder has, or all its links as `all`."""
    place = folder / "721_5fold" / str(dataset.fold) if (folder / "721_5fold").is_dir() else folder
    if not place.is_dir() or (place == folder and dataset.fold != 1):
        raise UserError(f"{folder} has no fold {dataset.fold}.")
    files = {split: find_file(place, f"{split}_links") for split in SPLITS}
    if place != folder or (files["train"] and files["test"]):
        files |= {split: need_file(place, f"{split}_links") for split in ("train", "test")}
    else:
        files = {"all": need_file(folder, *_LINKS)}
    return {split: _links(file, dataset, *entities) for split, file in files.items() if file}


def _links(file: Path, dataset: DatasetConfig, sources: set[str], targets: set[str]) -> list[Link]:
    links = list(dict.fromkeys(Records(file, LINKS, dataset.encoding)))

    def known(pairs: list[Link]) -> int:
        return sum((source in sources) + (target in targets) for source, target in pairs)

    if known(swapped := [(target, source) for source, target in links]) > known(links):
        log.info("%s has the second graph's entity first.", file)
        links = swapped
    if links and not known(links[:1]) and known(links[1:]) > len(links):
        log.warning("Taking the first row of %s (%s) for a header.", file, ", ".join(links.pop(0)))
    if known(links) <= len(links):
        raise UserError(f"Few of the names in {file} are in the graphs. Each row should be an entity of each graph.")
    return links


class _Names(dict[str, str]):
    """The entities of one graph by their ids."""

    def __init__(self, file: Path, dataset: DatasetConfig) -> None:
        super().__init__((row[0], row[1]) for row in read_rows(file, 2, dataset.encoding))
        self.file = file

    def __missing__(self, number: str) -> str:
        raise UserError(f"{self.file} has no entity {number}, which another file in its folder uses.")


def _dbp15k(folder: Path, dataset: DatasetConfig) -> tuple[list[_Text], dict[str, list[Link]]]:
    if dataset.fold != 1:
        raise UserError(f"{folder} has no fold {dataset.fold}.")
    sources, targets = (_Names(need_file(folder, f"ent_ids_{n}"), dataset) for n in (1, 2))
    translated, graphs = _translations(folder), []
    for n, names in (1, sources), (2, targets):
        listed = find_file(folder, f"rel_ids_{n}")
        relations = {row[0]: row[1] for row in read_rows(listed, 2, dataset.encoding)} if listed else {}
        rows = read_rows(need_file(folder, f"triples_{n}"), 3, dataset.encoding)
        facts = [(names[h], relations.get(r, r), names[t]) for h, r, t, *_ in rows]
        literals = _literals(folder, n, dataset)
        if not literals and (file := find_file(folder, f"training_attrs_{n}")):
            literals = [
                (row[0], attribute, "") for row in read_rows(file, 1, dataset.encoding) for attribute in row[1:]
            ]
        own = set(names.values())
        literals = [(name, *row[1:]) for row in literals if (name := names.get(row[0], row[0].strip("<>"))) in own]
        translations = {name: translated[number] for number, name in names.items() if number in translated}
        graphs.append(_Text(facts, literals, list(own), translations))

    def read(file: Path) -> list[Link]:
        return list(dict.fromkeys((sources[row[0]], targets[row[1]]) for row in read_rows(file, 2, dataset.encoding)))

    links = read(need_file(folder, "ref_ent_ids", "ref_pairs", "ill_ent_ids"))
    if training := find_file(folder, "sup_ent_ids", "sup_pairs"):
        given = set(seeds := read(training))
        return graphs, {"train": seeds, "test": [link for link in links if link not in given]}
    cut = len(links) - round(_TRAINING_SHARE["dbp15k"] * len(links))  # the authors' training links are the last
    return graphs, {"train": links[cut:], "test": links[:cut]}


def _translations(folder: Path) -> dict[str, str]:
    files = sorted([*folder.glob("translated_ent_name/*.json"), *folder.glob("dbp_*.json")])
    pair = re.sub(r"\W", "_", folder.resolve().name.lower())
    files = [file for file in files if file.stem == f"dbp_{pair}"] or files
    if len(files) > 1:
        raise UserError(
            f"{folder} has both {files[0].name} and {files[1].name}. Keep the one with these graphs' names."
        )
    try:
        return {str(number): " ".join(words) for file in files for number, words in json.loads(file.read_bytes())}
    except (ValueError, TypeError) as error:
        raise UserError(f"{files[0]} should be a JSON list of [id, [word, ...]].") from error


def _check_one_to_one(links: list[Link], folder: Path) -> None:
    for end in 0, 1:
        for name, count in Counter(link[end] for link in links).most_common(1):
            if count > 1:
                raise UserError(f"{folder}: {name!r} is in {count} links. kgx matches one to one, so keep one of them.")


def _split(links: dict[str, list[Link]], layout: Layout, dataset: DatasetConfig, folder: Path) -> dict[str, list[Link]]:
    def cut(whole: list[Link], share: float, salt: str) -> tuple[list[Link], list[Link]]:
        target = dict(whole)
        ordered = [(source, target[source]) for source in shuffled(target, (salt, dataset.split_seed))]
        size = max(1, min(round(share * len(ordered)), len(ordered) - 1))
        return ordered[:size], ordered[size:]

    total = sum(map(len, links.values()))
    if "all" in links or dataset.seed_ratio:
        everything = [link for part in links.values() for link in part]
        train, test = cut(everything, dataset.seed_ratio or _TRAINING_SHARE[layout], "test")
        links = {"train": train, "test": test}
    if "valid" not in links:
        links["valid"], links["train"] = cut(links["train"], _VALIDATION_SHARE[layout], "valid")
    if not all(links.values()):
        raise UserError(f"{folder} has {total} links, too few to train, validate and test on. Add some.")
    return links
