"""Answering questions about an alignment by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgx.alignment.matching import Matches
from kgx.alignment.propagation import directed_edges
from kgx.data.pair import GraphPair
from kgx.errors import UserError
from kgx.tasks.base import Row
from kgx.tasks.questions import Ids, Question

RELATION = "same_as"


@dataclass
class Links:
    pair: GraphPair
    given: np.ndarray  # [n, 2]
    matches: Matches  # among the entities in no given link
    chances: np.ndarray
    threshold: float | None  # without one, every source gets its best target
    shared: Callable[[int, int], list[tuple[str, float]]]

    def answer(self, question: Question) -> list[Row]:
        """The links that were found, or with `top` the best candidates whether they were accepted or not."""
        (sources, targets), (ends, _, is_linked) = self._ids, self._pairs
        if question.candidates is not None and any(pattern[0] is None for pattern in question.patterns):
            allowed = np.isin(ends[:, 0], [sources[name] for name in question.candidates])
        else:
            allowed = np.isin(
                ends[:, 1], [targets[name] for name in question.candidates or ()], invert=question.candidates is None
            )
        allowed &= is_linked | (question.top is not None)
        if not question.patterns:
            allowed[: len(self.given)] &= question.known
            return [self._row(n, question) for n in np.flatnonzero(allowed & is_linked)[: question.top]]
        rows = []
        for source, relation, target in question.patterns:
            if relation not in (None, RELATION):
                raise UserError("An alignment has no --relation. Give an entity as --source or --target.")
            found = self._about(0, sources[source]) if source is not None else self._about(1, targets[target or ""])
            if source is not None and target is not None:
                found = found[ends[found, 1] == targets[target]]
                rows.append(
                    self._row(found[0], question)
                    if len(found)
                    else self._spelt(sources[source], targets[target], 0.0, question)
                )
            else:
                rows += [self._row(n, question) for n in found[allowed[found]][: question.top]]
        return rows

    def table(self) -> list[Row]:
        """The given links, and then the found ones."""
        ends, chances, is_linked = self._pairs
        sources, targets = (side.entities for side in self.pair.sides)
        return [
            {"source": sources[ends[n, 0]], "target": targets[ends[n, 1]], "confidence": float(chances[n])}
            | {"origin": "given" if n < len(self.given) else "found"}
            for n in np.flatnonzero(is_linked)
        ]

    @cached_property
    def _ids(self) -> list[Ids]:
        return [
            Ids(f"{which} graph's entity", side.entities)
            for which, side in zip(("first", "second"), self.pair.sides, strict=True)
        ]

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The given links and then the candidates, surest first: their ends, their chances, and which are links."""
        is_best = self.matches.is_best(self.chances, mutually=self.threshold is not None)
        is_linked, order = is_best & (self.chances >= (self.threshold or 0)), np.argsort(-self.chances, kind="stable")
        ends, sure = np.column_stack(self.matches[:2])[order], np.ones(len(self.given))
        return (
            np.concatenate([self.given, ends]),
            np.append(sure, self.chances[order]),
            np.append(sure > 0, is_linked[order]),
        )

    @cached_property
    def _orders(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(order := np.argsort(ends, kind="stable"), ends[order]) for ends in self._pairs[0].T]

    def _about(self, end: int, entity: int) -> np.ndarray:
        order, ends = self._orders[end]
        return order[slice(*np.searchsorted(ends, [entity, entity + 1]))]

    def _row(self, n: int, question: Question) -> Row:
        ends, chances, is_linked = self._pairs
        linked = {"linked": bool(is_linked[n])} if question.top and question.patterns else {}
        return self._spelt(ends[n, 0], ends[n, 1], float(chances[n]), question) | linked

    def _spelt(self, source: int, target: int, score: float, question: Question) -> Row:
        first, second = self.pair.sides
        row = {"head": first.entities[source], "relation": RELATION, "tail": second.entities[target], "score": score}
        return row | ({"evidence": self._evidence(source, target)} if question.explain else {})

    def _evidence(self, source: int, target: int) -> str:
        ours, theirs = (
            np.unique(tails[slice(*np.searchsorted(heads, [n, n + 1]))])
            for (heads, tails), n in zip(self._edges, (source, target), strict=True)
        )
        linked = np.isin(self._counterparts[ours], theirs).sum()
        items = [f"{text} ({share:.0%})" for text, share in self.shared(source, target)]
        return "; ".join([*items, f"{linked} of {len(ours)} neighbours linked"])

    @cached_property
    def _edges(self) -> list[np.ndarray]:
        return [directed_edges(side)[:, ::2].T.copy() for side in self.pair.sides]

    @cached_property
    def _counterparts(self) -> np.ndarray:
        ends, _, is_linked = self._pairs
        counterparts = np.full(len(self.pair.sides[0].entities), -1)
        counterparts[ends[is_linked, 0]] = ends[is_linked, 1]
        return counterparts
