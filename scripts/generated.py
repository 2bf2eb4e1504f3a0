"""Data with a planted answer, for the tests and for the benchmarks of scale."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

Rows = list[tuple[str, ...]]


class Pair(NamedTuple):
    graphs: list[Rows]
    attributes: list[Rows]
    links: Rows


def write_rows(file: Path, rows: Iterable[Sequence[object]], separator: str = "\t") -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8") as text:
        text.writelines(separator.join(map(str, row)) + "\n" for row in rows)
    return file


def planted_pair(
    entities: int, seed: int = 0, unmatched: float = 0.0, letters: str = "abcdefghijklmnopqrstuvwxyz"
) -> Pair:
    """Two noisy views of one graph with hubs. Each keeps 70% of its facts and attributes, and misspells the names.

    An `unmatched` share of each view's entities is in that view alone.
    """
    rng = np.random.default_rng(seed)
    own = int(unmatched * entities)
    total, relations = entities + own, max(8, entities // 500)
    ends = rng.integers(total, size=5 * total), (total * rng.random(5 * total) ** 3).astype(int)
    facts = np.column_stack([ends[0], rng.integers(relations, size=5 * total), rng.permutation(total)[ends[1]]])
    spellings, years = rng.integers(len(letters), size=(total, 9)), rng.integers(1500, 2000, size=total)
    pair, names = Pair([], [], []), []
    for view, members in enumerate([np.arange(entities), np.arange(own, total)]):
        misspelt = np.where(
            rng.random(spellings.shape) < 0.25, rng.integers(len(letters), size=spellings.shape), spellings
        )
        words = ["".join(letters[n] for n in row) for row in misspelt]
        names.append([f"{word} {number}" for word, number in zip(words, rng.permutation(total), strict=True)])
        kept = facts[(rng.random(len(facts)) < 0.7) & np.isin(facts[:, ::2], members).all(1)]
        pair.graphs.append([(names[view][h], f"{'pq'[view]}{r}", names[view][t]) for h, r, t in kept.tolist()])
        dated = members[rng.random(entities) < 0.7]
        pair.attributes.append([(names[view][n], ("year", "date")[view], str(years[n])) for n in dated])
    pair.links.extend((names[0][n], names[1][n]) for n in rng.permutation(np.arange(own, entities)))
    return pair


def write_openea(folder: Path, pair: Pair) -> Path:
    """In the layout of MED-BBK-9K, which is OpenEA's without the folds."""
    for n in 0, 1:
        write_rows(folder / f"rel_triples_{n + 1}", pair.graphs[n])
        write_rows(folder / f"attr_triples_{n + 1}", pair.attributes[n])
    return write_rows(folder / "ent_links", pair.links).parent


def planted_confidences(entities: int = 120, seed: int = 0) -> list[tuple[str, str, str, float]]:
    """Entities fall in six groups. Facts lie within a group, with a confidence that the group decides."""
    rng = np.random.default_rng(seed)
    return [
        (f"e{head}", f"r{relation}", f"e{tail}", round(0.4 + 0.1 * (head % 6) + rng.uniform(-0.05, 0.05), 3))
        for relation in range(3)
        for head in range(entities)
        for tail in range(head % 6, entities, 6)
        if rng.random() < 36 / entities
    ]
