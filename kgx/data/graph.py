"""A knowledge graph with its splits."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

SPLITS = ("train", "valid", "test")
Fact = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Graph:
    """Names are strings, and an id is a name's place in its sorted list."""

    entities: list[str]
    relations: list[str]
    splits: dict[str, np.ndarray]  # each [n, 3] int64: head, relation, tail

    @classmethod
    def from_facts(cls, facts: Mapping[str, Iterable[Fact]]) -> "Graph":
        entities, relations = _Numbering(), _Numbering()
        splits: dict[str, np.ndarray] = {
            split: np.fromiter(((entities[h], relations[r], entities[t]) for h, r, t in rows), np.dtype((np.int64, 3)))
            for split, rows in facts.items()
        }
        entity_names, entity_ids = entities.in_order()
        relation_names, relation_ids = relations.in_order()
        for triples in splits.values():
            triples[:, ::2], triples[:, 1] = entity_ids[triples[:, ::2]], relation_ids[triples[:, 1]]
        return cls(entity_names, relation_names, splits)

    @property
    def triples(self) -> np.ndarray:
        """The facts of all splits."""
        return np.concatenate([self.splits[split] for split in SPLITS])

    @cached_property
    def digest(self) -> str:
        """A hash of the names and the facts, whatever the layout of the files they came from."""
        sizes = [len(self.splits[split]) for split in SPLITS]
        digest = hashlib.sha256(json.dumps([self.entities, self.relations, sizes]).encode())
        digest.update(self.triples.astype("<i8", copy=False).data)
        return digest.hexdigest()

    def unseen(self, split: str) -> int:
        """How many of the split's facts have an entity that no training fact has."""
        trained = np.zeros(len(self.entities), bool)
        trained[self.splits["train"][:, ::2]] = True
        return int((~trained[self.splits[split][:, ::2]]).any(1).sum())


class _Numbering(dict[str, int]):
    def __missing__(self, name: str) -> int:
        number = self[name] = len(self)
        return number

    def in_order(self) -> tuple[list[str], np.ndarray]:
        """The sorted names, and the place among them of each number given out."""
        names = sorted(self)
        return names, np.argsort([self[name] for name in names])
