"""A synthetic graph that needs no download: family trees, with symmetric, inverse and composed relations."""

import random
from collections.abc import Iterator
from itertools import permutations

from kgx.data.graph import Fact, Graph


def family_graph(families: int, seed: int) -> Graph:
    """`families` trees of three generations. A twentieth of the facts goes to validation, and as many to test."""
    rng = random.Random(seed)
    facts = [fact for family in range(families) for fact in _descendants(f"family{family}/0", None, 2, rng)]
    rng.shuffle(facts)
    held = max(1, len(facts) // 20)
    return Graph.from_facts({"train": facts[2 * held :], "valid": facts[:held], "test": facts[held : 2 * held]})


def _descendants(
    person: str, grandparents: tuple[str, str] | None, generations: int, rng: random.Random
) -> Iterator[Fact]:
    if generations == 0:
        return
    couple = person, f"{person}-spouse"
    children = [f"{person}.{n}" for n in range(rng.randint(2, 3))]
    yield from ((a, "spouse_of", b) for a, b in permutations(couple))
    yield from ((a, "sibling_of", b) for a, b in permutations(children, 2))
    for child in children:
        for parent in couple:
            yield parent, "parent_of", child
            yield child, "child_of", parent
        yield from ((grandparent, "grandparent_of", child) for grandparent in grandparents or ())
        yield from _descendants(child, couple, generations - 1, rng)
