"""A clustering's consensus partitions by name: as a table, and as what the report draws."""

from typing import Any

import numpy as np

from kgx.clustering.consensus import consensus, together
from kgx.data.dataset import Arrays
from kgx.data.graph import Graph
from kgx.data.observations import Cells
from kgx.tasks.base import Row

_MOST_DRAWN = 150  # items along a side of a matrix
_MOST_NAMED = 100  # members of a cluster
_MOST_RELATIONS = 4


class Clusters:
    def __init__(self, graph: Graph, families: dict[str, np.ndarray], samples: list[Arrays]) -> None:
        self.graph = graph
        self.families = {name: ids for name, ids in families.items() if f"labels.{name}" in samples[0] and len(ids) > 1}
        self.samples = {name: np.stack([sample[f"labels.{name}"] for sample in samples]) for name in self.families}
        self.partitions = {name: consensus(labels) for name, labels in self.samples.items()}

    def table(self) -> list[Row]:
        """A row an item, by cluster, and within each from the most loyal."""
        return [
            {
                "kind": family,
                "cluster": int(labels[n]) + 1,
                "name": self._name(family, n),
                "certainty": float(certainty[n]),
            }
            for family, (labels, certainty) in self.partitions.items()
            for n in self._order(family)
        ]

    def exhibits(self, cells: Cells) -> dict[str, Any]:
        if not self.families:
            return {}
        clusters: dict[tuple[str, int], list[str]] = {}
        for row in self.table():
            clusters.setdefault((row["kind"], row["cluster"]), []).append(row["name"])
        listed = [
            {"kind": kind, "cluster": n, "size": len(names), "members": names[:_MOST_NAMED]}
            for (kind, n), names in clusters.items()
        ]
        drawn = {family: self._drawn(family, cells) for family in self.families}
        matrices = [
            self._matrix(
                f"{family}: how often two share a cluster",
                together(self.samples[family][:, rows]),
                (family, rows),
                (family, rows),
            )
            for family, rows in drawn.items()
        ]
        ends = ("heads", "tails") if "entities" not in drawn else ("entities", "entities")
        if set(ends) <= drawn.keys():
            matrices += self._data(cells, *((family, drawn[family]) for family in ends))
        return {"clusters": listed, "matrices": matrices}

    def _name(self, family: str, n: int) -> str:
        return (self.graph.relations if family == "relations" else self.graph.entities)[self.families[family][n]]

    def _order(self, family: str) -> np.ndarray:
        labels, certainty = self.partitions[family]
        return np.lexsort((-certainty, labels))

    def _drawn(self, family: str, cells: Cells) -> np.ndarray:
        """In order of cluster: all the items, or those in the most facts."""
        order, facts = self._order(family), cells.triples[cells.values != 0]
        ids = facts[:, 1] if family == "relations" else facts[:, ::2].ravel()
        counts = np.bincount(ids, minlength=self.families[family].max() + 1)[self.families[family][order]]
        return order[np.sort(np.argsort(-counts, kind="stable")[:_MOST_DRAWN])]

    def _data(self, cells: Cells, down: tuple[str, np.ndarray], across: tuple[str, np.ndarray]) -> list[dict[str, Any]]:
        """The cells of the largest relations, with both ends in order of cluster."""
        places = np.full((2, len(self.graph.entities)), -1)
        for end, (family, rows) in enumerate([down, across]):
            places[end, self.families[family][rows]] = np.arange(len(rows))
        (head, relation, tail), matrices = cells.triples.T, []
        for n in np.argsort(-np.bincount(relation, cells.values != 0), kind="stable")[:_MOST_RELATIONS]:
            shown, values = (
                (relation == n) & (places[0, head] >= 0) & (places[1, tail] >= 0),
                np.zeros((len(down[1]), len(across[1]))),
            )
            values[places[0, head[shown]], places[1, tail[shown]]] = cells.values[shown]
            matrices.append(self._matrix(f"the data: {self.graph.relations[n]}", values, down, across))
        return matrices

    def _matrix(self, title: str, values: np.ndarray, *sides: tuple[str, np.ndarray]) -> dict[str, Any]:
        """Values are kept as a digit each, from 0 for the lowest to 9 for the highest."""
        low = min(0, values.min())
        digits = np.rint(9 * (values - low) / (values.max() - low or 1)).astype(int)
        return {
            "title": title,
            "digits": ["".join(map(str, row)) for row in digits],
            "names": [[self._name(family, n) for n in rows] for family, rows in sides],
            "borders": [np.flatnonzero(np.diff(self.partitions[family][0][rows])).tolist() for family, rows in sides],
        }
