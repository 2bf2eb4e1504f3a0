"""The names and attributes of both graphs, with the second graph's entities after the first's."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgx.alignment.matrices import by_rarity, counted, unit_rows
from kgx.alignment.neighbourhoods import Channel
from kgx.alignment.text import label, literal, ngrams, plain, tokens
from kgx.data.pair import Side

NAME, TRANSLATION = "name", "translated name"


class Items(NamedTuple):
    """(attribute, value) pairs, in order of entity."""

    rows: np.ndarray  # [n, 3]: entity, attribute, value
    attributes: list[str]
    values: list[str]


class Literals:
    """Only what is switched on, and is there, can be had from it."""

    def __init__(self, sides: tuple[Side, Side], names: bool, attributes: bool) -> None:
        self.sides, self.cut = sides, len(sides[0].entities)
        self.entities = self.cut + len(sides[1].entities)
        self.has_names = names
        self.has_translations = names and all(side.translations for side in sides)
        self.has_attributes = attributes and any(len(side.literals) for side in sides)
        self.has_values = self.has_attributes and any(any(side.values) for side in sides)

    @property
    def used(self) -> list[str]:
        kinds = {
            "names": self.has_names,
            "translated names": self.has_translations,
            "attributes" if self.has_values else "attribute names": self.has_attributes,
        }
        return [kind for kind, is_used in kinds.items() if is_used]

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """Each kind of name, with one for every entity."""
        names = {NAME: [label(name) for side in self.sides for name in side.entities]} if self.has_names else {}
        return names | (
            {TRANSLATION: [*self.sides[0].translations, *self.sides[1].translations]} if self.has_translations else {}
        )

    @cached_property
    def attributes(self) -> Items:
        first, second = self.sides
        if not self.has_attributes:
            return Items(np.zeros((0, 3), np.int64), [], [])
        rows = np.concatenate([first.literals, second.literals + [self.cut, len(first.attributes), len(first.values)]])
        return Items(
            rows, [*map(label, first.attributes + second.attributes)], [*map(literal, first.values + second.values)]
        )

    @cached_property
    def items(self) -> Items:
        """The attributes, with each kind of name as one more."""
        rows, attributes, values = self.attributes
        parts, everyone = [rows], np.arange(self.entities)
        for kind, names in self.names.items():
            parts.append(np.column_stack([everyone, np.full(self.entities, len(attributes)), len(values) + everyone]))
            attributes, values = [*attributes, kind], values + names
        rows = np.concatenate(parts)
        return Items(rows[np.argsort(rows[:, 0], kind="stable")], attributes, values)

    def channels(self) -> dict[str, Channel]:
        """TF-IDF cosines: of names, of whole values, and of the words and n-grams in both."""
        counts = {kind: ngrams(plain(names)) for kind, names in self.names.items()}
        if self.has_values:
            rows, _, values = self.items
            holds, texts = counted(rows[:, 0], rows[:, 2], (self.entities, len(values))), plain(values)
            pieces = {
                "values": tokens(texts, lambda text: [text]),
                "words": tokens(texts),
                "n-grams": ngrams(texts, False),
            }
            counts |= {kind: holds @ matrix for kind, matrix in pieces.items()}
        return {kind: Channel(*self._halves(matrix)) for kind, matrix in counts.items()}

    def kinds(self) -> tuple[csr_array, csr_array]:
        """Which attributes each entity has."""
        rows, attributes, _ = self.attributes
        return self._halves(counted(rows[:, 0], rows[:, 1], (self.entities, len(attributes))))

    def shared(self, source: int, target: int, weights: np.ndarray | None, count: int = 3) -> list[tuple[str, float]]:
        """The source's items that are most like one of the target's, each with its share of all the likeness.

        Two items count by the squared cosine of their n-grams, times the `weights` that the model gives the `items`.
        """
        rows, attributes, values = self.items
        ours, theirs = (np.arange(*np.searchsorted(rows[:, 0], [n, n + 1])) for n in (source, self.cut + target))
        both = rows[np.concatenate([ours, theirs])]
        grams = unit_rows(ngrams(plain(values[value] or attributes[attribute] for _, attribute, value in both)))
        likeness = (grams[: len(ours)] @ grams[len(ours) :].T).toarray() ** 2
        likeness *= (likeness > 0.1) * (1 if weights is None else np.outer(weights[ours], weights[theirs]))
        if not likeness.any():
            return []

        def spelt(row: np.ndarray) -> str:
            return f"{attributes[row[1]]}: {values[row[2]][:40]}".removesuffix(": ")

        shares = likeness.max(1) / likeness.max(1).sum()
        best = [n for n in np.argsort(-shares, kind="stable")[:count] if shares[n]]
        return [(f"{spelt(both[n])} ~ {spelt(both[len(ours) + likeness[n].argmax()])}", float(shares[n])) for n in best]

    def _halves(self, counts: csr_array) -> tuple[csr_array, csr_array]:
        weighted = unit_rows(by_rarity(counts))
        return weighted[: self.cut], weighted[self.cut :]
