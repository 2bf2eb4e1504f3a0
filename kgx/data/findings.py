"""What a dataset is like, and what in it would make figures misleading."""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgx.data.graph import SPLITS, Graph
from kgx.data.pair import GraphPair
from kgx.data.statistics import CARDINALITIES, cardinalities, fan_out

_MOSTLY = 0.8  # of a relation's pairs, which another must have too to be its inverse or its twin
_FEWEST = 5  # facts of a relation, for that to mean anything
_NOTABLE = 0.01  # of a split


class Finding(NamedTuple):
    what: str
    value: int | str
    share: float | None = None
    warning: str | None = None  # what it does to the figures


class Echoes:
    """Relations whose training facts mostly repeat another's pairs of entities, in the same order or reversed."""

    def __init__(self, graph: Graph) -> None:
        self.graph, train = graph, graph.splits["train"]
        self._pairs, pair = np.unique(self._codes(train), return_inverse=True)
        self._held = csr_array(
            (np.ones(len(pair), bool), (pair, train[:, 1])), (len(self._pairs) + 1, len(graph.relations))
        )
        self.inverses, self.twins = self._implied(train[:, ::-1]), self._implied(train)
        self.twins.setdiag(0)

    def leaks(self, triples: np.ndarray) -> np.ndarray:
        """Which of the triples follow from one training fact under an inverse, a symmetric or a twin relation."""
        ways = (triples[:, ::-1], self.inverses), (triples, self.twins)
        return np.any([(self._between(rows) * implied[triples[:, 1]]).sum(1) for rows, implied in ways], 0)

    def _codes(self, triples: np.ndarray) -> np.ndarray:
        return triples[:, 0] * len(self.graph.entities) + triples[:, 2]

    def _between(self, triples: np.ndarray) -> csr_array:
        """[triples, relations]: the training facts from each one's head to its tail."""
        codes = self._codes(triples)
        place = np.searchsorted(self._pairs, codes)
        is_found = (self._pairs[place.clip(max=len(self._pairs) - 1)] == codes) & (triples[:, 0] != triples[:, 2])
        return self._held[np.where(is_found, place, len(self._pairs))].astype(np.float32)

    def _implied(self, triples: np.ndarray) -> csr_array:
        """[relation, other]: the share of the one's triples that the other has too, where that is most."""
        count, relation = len(self.graph.relations), triples[:, 1]
        sizes = np.bincount(relation, minlength=count)
        members = csr_array(
            ((sizes >= _FEWEST)[relation] / sizes[relation], (relation, np.arange(len(relation)))),
            (count, len(relation)),
        )
        shares = members @ self._between(triples)
        return (shares * (shares >= _MOSTLY - 1e-6)).tocsr()


@functools.lru_cache(maxsize=1)
def echoed_share(graph: Graph) -> float:
    """The share of the training facts that follow from another."""
    return float(Echoes(graph).leaks(graph.splits["train"]).mean())


def findings(data: Graph | GraphPair) -> list[Finding]:
    return _of_pair(data) if isinstance(data, GraphPair) else _of_graph(data)


def _degrees(triples: np.ndarray, entities: int) -> str:
    degrees = np.bincount(triples[:, ::2].ravel(), minlength=entities)
    return f"{degrees.min():,} / {np.median(degrees):g} / {degrees.mean():.1f} / {degrees.max():,}"


def _of_graph(graph: Graph) -> list[Finding]:
    train, echoes = graph.splits["train"], Echoes(graph)
    kinds = np.bincount(cardinalities(train, len(graph.relations)), minlength=len(CARDINALITIES))
    symmetric = echoes.inverses.diagonal() > 0
    found = [
        Finding("entities", len(graph.entities)),
        Finding("relations", len(graph.relations)),
        *(Finding(f"{split} facts", len(graph.splits[split])) for split in SPLITS),
        *(Finding(f"{split} false triples", len(triples)) for split, triples in graph.negatives.items()),
        Finding("degree: least / median / mean / most", _degrees(train, len(graph.entities))),
        *(Finding(f"{name} relations", int(count)) for name, count in zip(CARDINALITIES, kinds, strict=True)),
        Finding("symmetric relations", int(symmetric.sum())),
        Finding("relations with an inverse", int(((echoes.inverses > 0).sum(1) > symmetric).sum())),
        Finding("relations within another", int(((echoes.twins > 0).sum(1) > 0).sum())),
    ]
    codes = {split: graph.codes(graph.splits[split]) for split in SPLITS}
    for split in SPLITS:
        triples, size = graph.splits[split], len(codes[split])
        counts: list[tuple[str, Any, str | None]] = [("repeated", size - len(np.unique(codes[split])), None)]
        if split != "train":
            counts += [
                ("also in train", graph.in_train(triples).sum(), "A model can recall them, which flatters it."),
                ("given away by a reverse or twin in train", echoes.leaks(triples).sum(), "One rule answers them."),
                (
                    "with an entity unseen in train",
                    graph.unseen(split),
                    "No model can know those, which lowers its figures.",
                ),
            ]
        if split == "test":
            counts.append(("also in valid", np.isin(codes["test"], codes["valid"]).sum(), "Tuning has seen them."))
        found += [Finding(f"{split} facts {what}", int(count), count / size, effect) for what, count, effect in counts]
    return found


def _of_pair(pair: GraphPair) -> list[Finding]:
    found = [Finding(f"{split} links", len(pair.links[split])) for split in SPLITS]
    for n, side in enumerate(pair.sides, 1):
        size, described = len(side.entities), len(np.unique(side.literals[:, 0]))
        found += [
            Finding(f"graph {n} entities", size),
            Finding(f"graph {n} relations", len(side.relations)),
            Finding(f"graph {n} facts", len(side.triples)),
            Finding(f"graph {n} degree: least / median / mean / most", _degrees(side.triples, size)),
            Finding(f"graph {n} entities with attributes", described, described / size),
            Finding(
                f"graph {n} entities in no relation triple",
                side.isolated,
                side.isolated / size,
                "Only text can match them.",
            ),
        ]
    return found


def warnings_about(all_found: list[Finding]) -> list[str]:
    """A sentence for each finding about the test that its figures should be read with."""
    return [
        f"{found.value:,} {found.what} ({found.share:.0%}). {found.warning}"
        for found in all_found
        if found.warning and (found.share or 0) >= _NOTABLE and not found.what.startswith("valid")
    ]


def relation_rows(graph: Graph) -> list[dict[str, Any]]:
    train, count, inverses = graph.splits["train"], len(graph.relations), Echoes(graph).inverses
    sizes, fans, kinds = np.bincount(train[:, 1], minlength=count), fan_out(train, count), cardinalities(train, count)
    best, has_inverse = inverses.argmax(1), inverses.sum(1) > 0
    return [
        {"relation": graph.relations[n], "train facts": int(sizes[n]), "cardinality": CARDINALITIES[kinds[n]]}
        | {"tails a head": round(float(fans[0, n]), 2), "heads a tail": round(float(fans[1, n]), 2)}
        | {"inverse": None if not has_inverse[n] else "itself" if inverses[n, n] else graph.relations[best[n]]}
        for n in np.argsort(-sizes, kind="stable")
    ]
