"""A knowledge graph with its splits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kgx.data.dataset import Arrays, Dataset, Numbering, section, within
from kgx.data.statistics import cardinalities

SPLITS = ("train", "valid", "test")
SOFT = "soft"
Fact = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Graph(Dataset):
    """Names are strings, and an id is a name's place in its sorted list."""

    entities: list[str]
    relations: list[str]
    splits: Arrays  # each [n, 3] int64: head, relation, tail. Beside `SPLITS` there may be `SOFT`, which rules derived.
    values: Arrays = field(default_factory=dict)  # each split's [n] float32 confidences, if the facts have any
    negatives: Arrays = field(default_factory=dict)  # the [n, 3] false triples that come with a held-out split
    further: np.ndarray | None = None  # facts in no split, which a ranking should still filter
    is_matrix: bool = False  # whether it was read from a table of things by features

    @classmethod
    def from_facts(cls, facts: Mapping[str, Iterable[Fact]]) -> Self:
        entities, relations = Numbering(), Numbering()
        splits: Arrays = {
            split: np.fromiter(((entities[h], relations[r], entities[t]) for h, r, t in rows), np.dtype((np.int64, 3)))
            for split, rows in facts.items()
        }
        return cls(list(entities), list(relations), splits).in_order()

    def in_order(self) -> Self:
        """The graph with its names sorted, less those that no triple uses. Its arrays are renumbered in place."""
        tables = [*self.splits.values(), *self.negatives.values()]
        names = []
        for old, columns in (self.entities, slice(0, 3, 2)), (self.relations, slice(1, 2)):
            used, ids = np.zeros(len(old), bool), np.zeros(len(old), np.int64)
            for triples in tables:
                used[triples[:, columns]] = True
            order = sorted(np.flatnonzero(used).tolist(), key=old.__getitem__)
            ids[order] = np.arange(len(order))
            for triples in tables:
                triples[:, columns] = ids[triples[:, columns]]
            names.append([old[n] for n in order])
        return replace(self, entities=names[0], relations=names[1])

    @property
    def triples(self) -> np.ndarray:
        """The facts of all splits."""
        return np.concatenate([self.splits[split] for split in SPLITS] + [self.further] * (self.further is not None))

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.entities), len(self.relations), len(self.entities)

    @property
    def degree(self) -> float:
        """How many training facts the average entity is in."""
        return 2 * len(self.splits["train"]) / len(self.entities)

    @property
    def is_dense(self) -> bool:
        return self.degree >= 20

    @cached_property
    def cardinalities(self) -> np.ndarray:
        """Each relation's, over all splits."""
        return cardinalities(self.triples, len(self.relations))

    def codes(self, triples: np.ndarray) -> np.ndarray:
        """A number for each triple, in the order of head, relation and tail."""
        return np.ravel_multi_index(tuple(triples.T), self.shape)

    def unseen(self, split: str) -> int:
        """How many of the split's facts have an entity that no training fact has."""
        return int(self.has_unseen(self.splits[split]).sum())

    def has_unseen(self, triples: np.ndarray) -> np.ndarray:
        trained = np.zeros(len(self.entities), bool)
        trained[self.splits["train"][:, ::2]] = True
        return (~trained[triples[:, ::2]]).any(1)

    def in_train(self, triples: np.ndarray) -> np.ndarray:
        return np.isin(self.codes(triples), self.codes(self.splits["train"]))

    def without_false(self) -> Self:
        """The facts whose value is not 0 or less. The other held-out triples become their split's negatives."""
        is_false = {split: values <= 0 for split, values in self.values.items()}
        if not any(rows.any() for rows in is_false.values()):
            return self
        false = {split: self.splits[split][is_false[split]] for split in SPLITS[1:] if np.any(is_false.get(split))}
        return replace(
            self,
            splits=self.splits | {split: self.splits[split][~rows] for split, rows in is_false.items()},
            values={split: self.values[split][~rows] for split, rows in is_false.items()},
            negatives=false | self.negatives,
        )

    def stated(self) -> Self:
        """The graph less its false triples, if its values are labels or confidences. Other values deny nothing."""
        values = self.values.get("train")
        is_graded = values is not None and (((values >= 0) & (values <= 1)) | (values == -1)).all()
        return self.without_false() if is_graded else self

    def all_in_train(self) -> Self:
        values = self.values and self.values | {"train": np.concatenate([self.values[split] for split in SPLITS])}
        return replace(self, splits=self.splits | {"train": self.triples}, values=values)

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        arrays = self.splits | {f"values.{split}": values for split, values in self.values.items()}
        arrays |= {f"negatives.{split}": triples for split, triples in self.negatives.items()}
        return {"entities": self.entities, "relations": self.relations}, arrays

    @classmethod
    def unpack(cls, names: dict[str, Any], arrays: Arrays) -> Self:
        splits = {split: arrays[split] for split in SPLITS} | ({SOFT: arrays[SOFT]} if SOFT in arrays else {})
        values, negatives = section(arrays, "values"), section(arrays, "negatives")
        for triples in (*splits.values(), *negatives.values()):
            within(triples, names["entities"], names["relations"], names["entities"])
        if values and any(values[split].shape != triples.shape[:1] for split, triples in splits.items()):
            raise ValueError("the facts and their confidences differ in number")
        return cls(names["entities"], names["relations"], splits, values, negatives)
