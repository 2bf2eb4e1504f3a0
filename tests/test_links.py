"""The default for dense graphs, whose scores also weigh the facts that join two entities."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import interrupt, make_task, outcome, random_graph

import kgx
from kgx.errors import UserError
from kgx.kernels.queries import Queries
from kgx.models.base import Model
from kgx.models.heads import links
from scripts.generated import write_rows

SHORT = "model.dim=8", "train.max_steps=60"


def bonus_by_hand(facts, weights, anchor, asked, candidate):
    """`facts` holds each in both directions."""

    def pairs(relation):
        return {(h, t) for h, r, t in facts if r == relation}

    total = 0.0
    for kind in (r for h, r, t in facts if (h, t) == (anchor, candidate)):
        confidence = len(pairs(kind) & pairs(asked)) / (len(pairs(kind)) + 5)
        total += np.interp(confidence, [0, 0.1, 0.5, 1], np.cumsum(weights[:4]))
    if anchor == candidate:
        total += weights[4] + weights[5] * sum(h == t for h, t in pairs(asked)) / (len(pairs(asked)) + 5)
    return max(total, 0) if (anchor, asked, candidate) in facts else total


@pytest.mark.parametrize(("seed", "at_a_time"), [(0, 1 << 21), (1, 7), (2, 1)])
def test_the_bonus_is_the_one_counted_by_hand(seed, at_a_time, monkeypatch):
    monkeypatch.setattr(links, "_MOST_LINKS", at_a_time)
    graph = random_graph(seed, 9, 3, (70, 5, 5))
    graph.splits["train"] = train = np.vstack([graph.splits["train"], [[4, 1, 4]] * 2])
    model = make_task(graph, model="linked").model.eval()
    model.initialise()
    weights = np.random.default_rng(seed).normal(size=6)
    model.links.weights.copy_(torch.from_numpy(weights))
    facts = {(h, r, t) for h, r, t in train.tolist()} | {(t, r + 3, h) for h, r, t in train.tolist()}

    triples = torch.tensor(list(product(range(9), range(3), range(9))))
    queries = Queries.both_sides(triples[::10])
    asked = zip(queries.anchors.tolist(), queries.directed_relations(3).tolist(), strict=True)
    expected = [[bonus_by_hand(facts, weights, a, r, entity) for entity in range(9)] for a, r in asked]
    np.testing.assert_allclose(model.score_all(queries) - Model.score_all(model, queries), expected, atol=1e-5)

    scores = model.score_triples(triples).detach()
    torch.testing.assert_close(model.score_all(Queries.of(triples[::9], 27)).flatten(), scores)
    torch.testing.assert_close(model.score_relations(triples).gather(1, triples[:, 1:2])[:, 0], scores)


def write_inverses():
    """Random facts, which a short vector cannot hold, and each again the other way."""
    pairs = np.random.default_rng(0).integers(150, size=(1200, 2)).tolist()
    return write_rows(Path("facts.tsv"), [row for h, t in pairs for row in [(h, "owns", t), (t, "owned_by", h)]])


def test_an_inverse_is_read_from_the_graph():
    linked, plain = (kgx.train(*SHORT, dataset=write_inverses(), model=name) for name in ("linked", "complex"))
    assert linked.test["mrr"] > 0.7 > 0.3 > plain.test["mrr"]
    assert kgx.evaluate(linked.path).metrics == linked.test


def test_a_resumed_run_and_a_refitted_one_have_the_same_weights_for_links():
    words = *SHORT, f"dataset={write_inverses()}", "model=linked"
    whole = kgx.train(*words, out="whole")
    interrupt(40, *words, "out=broken")
    assert outcome(kgx.train(*words, out="broken")) == outcome(whole)

    refitted = kgx.train(*words, "train.refit=true", out="refitted").model.links
    assert refitted.weights.tolist() == whole.model.links.weights.tolist() != [0] * 6
    assert len(refitted.pairs) == 2 * len(whole.graph.triples)

    warm = *words, "train.warm_start=whole", "seed=1"
    once, twice = (kgx.train(*warm, f"train.refit={refit}").model.links.weights.tolist() for refit in (False, True))
    assert once == twice != whole.model.links.weights.tolist()
    with pytest.raises(UserError, match="thresholds"):
        kgx.evaluate("refitted", "evaluator=classification", test="facts.tsv")


def test_test_facts_move_no_weight():
    def weights(test_seed):
        graph = random_graph(0, 30, 3, (400, 60, 60))
        graph.splits["test"] = random_graph(test_seed, 30, 3, (400, 60, 60)).splits["test"]
        task = make_task(graph, model="linked")
        task.trainer()
        task.validate()
        return task.model.links.weights.tolist()

    assert weights(1) == weights(2) != [0] * 6
