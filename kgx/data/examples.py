"""Small synthetic files, one set for each task, laid out as a user's own would be."""

import csv
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from kgx.data.family import family_graph
from kgx.errors import UserError

_CERTAINTY = {"spouse_of": 0.95, "parent_of": 0.85, "child_of": 0.85, "sibling_of": 0.7, "grandparent_of": 0.45}
_KINDS = ("swimmer", "grazer", "hunter", "flier")


def write_examples(folder: Path) -> list[Path]:
    rng, graph = random.Random(0), family_graph(15, 0)
    facts = sorted((graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in graph.triples)
    people = graph.entities
    clients = dict(zip(people, (f"client {n}" for n in rng.sample(range(1000, 9999), len(people))), strict=True))
    born = {person: f"{rng.randint(1930, 2020)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}" for person in people}
    # The second graph misses the first family, and some facts and dates of the others.
    known = [person for person in people if not person.startswith("family0/")]
    typical = {kind: [rng.random() < 0.4 for _ in range(24)] for kind in _KINDS}
    tables: dict[str, Iterable[Sequence[object]]] = {
        "facts.csv": [("head", "relation", "tail"), *facts],
        "scored.csv": [
            ("head", "relation", "tail", "confidence"),
            *((*fact, round(_CERTAINTY[fact[1]] + rng.uniform(-0.05, 0.05), 2)) for fact in facts),
        ],
        "pair/graph1.csv": facts,
        "pair/graph2.csv": [
            (clients[h], r.upper(), clients[t]) for h, r, t in facts if h in known and rng.random() < 0.8
        ],
        "pair/attributes1.csv": [(person, "born", born[person]) for person in people],
        "pair/attributes2.csv": [
            (clients[person], "birth date", born[person]) for person in known if rng.random() < 0.7
        ],
        "pair/links.csv": [("source", "target"), *((person, clients[person]) for person in rng.sample(known, 100))],
        "traits.csv": [
            ("", *(f"trait {n}" for n in range(24))),
            *(
                (f"{kind} {n}", *(int(has != (rng.random() < 0.05)) for has in typical[kind]))
                for kind in _KINDS
                for n in range(8)
            ),
        ],
    }
    for name in tables:
        if (folder / name).exists():
            raise UserError(f"{folder / name} exists already. Choose another folder.")
    (folder / "pair").mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
    return [folder / name for name in tables]
