"""Two graphs that describe some of the same things, and the links known between them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from kgx.data.dataset import Arrays, Dataset, section, within
from kgx.data.graph import SPLITS, Fact

Layout = Literal["dbp15k", "openea", "own"]


def shuffled(names: Iterable[str], salt: object) -> list[str]:
    """The distinct names in an order that owes nothing to the files, nor to how alike two names are."""
    return sorted(set(names), key=lambda name: hashlib.blake2b(f"{salt}/{name}".encode(), digest_size=8).digest())


@dataclass(frozen=True, eq=False)
class Side:
    """One graph, with ids of its own."""

    entities: list[str]
    translations: list[str]  # of the entities' names into a language that both graphs share; empty if there are none
    relations: list[str]
    attributes: list[str]
    values: list[str]
    triples: np.ndarray  # [n, 3]: head, relation, tail
    literals: np.ndarray  # [m, 3]: entity, attribute, value

    @classmethod
    def from_facts(
        cls,
        number: int,
        facts: list[Fact],
        literals: list[Fact],
        others: Iterable[str],
        translations: Mapping[str, str],
    ) -> Self:
        """`others` are entities that may be in no fact."""
        named = [*others, *(row[0] for row in literals), *(entity for row in facts for entity in row[::2])]
        entities = shuffled(named, number)
        relations = sorted({row[1] for row in facts})
        attributes, values = (sorted({row[column] for row in literals}) for column in (1, 2))

        def ids(rows: list[Fact], *columns: list[str]) -> np.ndarray:
            a, b, c = ({name: n for n, name in enumerate(names)} for names in columns)
            return np.array(sorted({(a[x], b[y], c[z]) for x, y, z in rows}), np.int64).reshape(-1, 3)

        translated = [translations.get(entity, "") for entity in entities] if translations else []
        arrays = ids(facts, entities, relations, entities), ids(literals, entities, attributes, values)
        return cls(entities, translated, relations, attributes, values, *arrays)

    @property
    def isolated(self) -> int:
        """How many entities are in no relation triple."""
        return len(self.entities) - len(np.unique(self.triples[:, ::2]))


@dataclass(frozen=True, eq=False)
class GraphPair(Dataset):
    sides: tuple[Side, Side]  # the sources' graph, then the targets'
    links: Arrays  # each split's [n, 2]: source, target. An entity is in at most one.
    layout: Layout
    refit: bool  # whether the validation links were taken from the training links, and so return to them

    @property
    def is_complete(self) -> bool:
        """Whether an entity in no link is known to have no counterpart, as in a benchmark."""
        return self.layout != "own"

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        names: dict[str, Any] = {"graphs": [], "layout": self.layout, "refit": self.refit}
        arrays = {f"links.{split}": links for split, links in self.links.items()}
        for n, side in enumerate(self.sides, 1):
            names["graphs"].append({key: value for key, value in vars(side).items() if isinstance(value, list)})
            arrays |= {f"graph{n}.triples": side.triples, f"graph{n}.literals": side.literals}
        return names, arrays

    @classmethod
    def unpack(cls, names: dict[str, Any], arrays: Arrays) -> Self:
        first, second = (Side(**lists | section(arrays, f"graph{n}")) for n, lists in enumerate(names["graphs"], 1))
        for side in first, second:
            within(side.triples, side.entities, side.relations, side.entities)
            within(side.literals, side.entities, side.attributes, side.values)
        links = {split: within(arrays[f"links.{split}"], first.entities, second.entities) for split in SPLITS}
        return cls((first, second), links, names["layout"], names["refit"])
