from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import make_task, random_graph, write_folder
from hypothesis import given
from hypothesis import strategies as st

import kgx
from kgx.data.corruption import negatives_of
from kgx.data.family import family_graph
from kgx.data.graph import Graph
from kgx.data.statistics import CARDINALITIES, cardinalities
from kgx.evaluation.classification import Scored, Thresholds, cross_validated
from scripts.generated import write_rows


def brute_force(graph, score):
    """[filtered or raw, tail or head, fact], one candidate at a time."""
    facts = set(map(tuple, graph.triples.tolist()))
    ranks = np.ones((2, 2, len(graph.splits["test"])))
    for n, (h, r, t) in enumerate(graph.splits["test"].tolist()):
        for entity in range(len(graph.entities)):
            for side, rival in enumerate([(h, r, entity), (entity, r, t)]):
                if rival != (h, r, t):
                    lead = 0 if score(*rival) < score(h, r, t) else 0.5 if score(*rival) == score(h, r, t) else 1
                    ranks[:, side, n] += lead * (rival not in facts), lead
    return ranks


def transe_with(graph, entities, relations, **overrides):
    task = make_task(graph, model="transe", model__dim=entities.shape[1], **overrides)
    task.model.load_state_dict({"entities.weight": torch.tensor(entities), "relations.weight": torch.tensor(relations)})
    return task


@pytest.mark.parametrize("plain_torch", [False, True])
@given(st.integers(0, 2**31), st.integers(2, 25), st.sampled_from([1e-6, 3e-4, 100]), st.booleans())
def test_ranks_match_brute_force_with_ties_and_nans(on_reference_path, plain_torch, seed, count, memory, spoilt):
    if plain_torch:
        on_reference_path()
    graph, rng = random_graph(seed, count), np.random.default_rng(seed)
    entities, relations = (rng.integers(3, size=(n, 3)).astype(float) for n in (count, 3))  # exact, with many ties
    entities[0, 0] = np.nan if spoilt else 0
    ranks = transe_with(graph, entities, relations, evaluator__memory_mb=memory).evaluate("test").ranks
    expected = brute_force(graph, lambda h, r, t: -np.abs(entities[h] + relations[r] - entities[t]).sum())
    np.testing.assert_array_equal(np.stack(ranks), expected)


def test_a_ranking_that_runs_out_of_memory_takes_fewer_queries_at_a_time():
    task = make_task(random_graph(0))
    whole, score_all = task.evaluate("test").metrics, task.model.score_all

    def cramped(queries, out):
        if len(queries.anchors) > 3:
            raise torch.OutOfMemoryError
        return score_all(queries, out)

    task.model.score_all = cramped
    assert task.evaluate("test").metrics == whole


def test_a_trained_model_ranks_as_it_does_in_float64():
    task = make_task(train__epochs=20)
    task.trainer().fit()
    entities, relations = (weight.detach().double().numpy() for weight in task.model.parameters())

    def score(h, r, t):
        gap = np.abs(entities[h] + relations[r] - entities[t]) % task.model.period
        return -np.minimum(gap, task.model.period - gap).sum()

    expected, evaluation = brute_force(task.graph, score), task.evaluate("test")
    np.testing.assert_array_equal(np.stack(evaluation.ranks), expected)
    assert evaluation.metrics["mrr"] == pytest.approx((1 / expected[0]).mean())
    assert evaluation.metrics["raw_hits@3"] == pytest.approx((expected[1] <= 3).mean())


def chain():
    names = [f"e{n}" for n in range(9)]
    facts = {"train": [("e0", "next", "e1"), ("e0", "next", "e2")], "valid": [("e0", "next", "e3")]}
    return Graph.from_facts(
        facts | {"test": [("e0", "next", "e4")]} | {"train": facts["train"] + [(n, "is", n) for n in names[5:]]}
    )


@pytest.mark.parametrize(("value", "filtered", "raw"), [(0.0, [3.5, 5], [5, 5]), (np.nan, [6, 9], [9, 9])])
def test_a_constant_model_ranks_in_the_middle_and_nan_last(value, filtered, raw):
    ranks = transe_with(chain(), np.full((9, 2), value), np.zeros((2, 2))).evaluate("test").ranks
    assert (ranks.filtered[:, 0].tolist(), ranks.raw[:, 0].tolist()) == (filtered, raw)


def test_a_fact_with_an_unseen_entity_is_ranked_and_counted():
    task = make_task(chain())
    assert task.protocol()["unseen_facts"] == {"valid": 1, "test": 1}
    assert task.evaluate("test").breakdown["relation"]["next"]["queries"] == 2


def test_breakdowns_add_up_to_the_whole():
    evaluation = make_task(random_graph(3, relations=9)).evaluate("test")
    assert list(evaluation.breakdown) == ["side", "cardinality", "relation"]
    assert evaluation.breakdown["side"]["head"]["mr"] == evaluation.ranks.filtered[1].mean()
    for groups in evaluation.breakdown.values():
        assert sum(group["queries"] * group["mrr"] for group in groups.values()) / 50 == pytest.approx(
            evaluation.metrics["mrr"]
        )


def test_cardinalities():
    pairs = [[(0, 1), (2, 3)], [(0, 1), (0, 2)], [(1, 0), (2, 0)], [(0, 2), (0, 3), (1, 2), (1, 3)]]
    triples = np.array([(h, r, t) for r, members in enumerate(pairs) for h, t in members])
    assert [CARDINALITIES[n] for n in cardinalities(triples, 4)] == ["1-1", "1-N", "N-1", "N-N"]


@pytest.mark.parametrize("name", ["transe", "distmult", "complex"])
def test_pykeens_evaluator_agrees_on_the_same_weights(name, monkeypatch, tmp_path):
    monkeypatch.setenv("PYSTOW_HOME", str(tmp_path))
    pytest.importorskip("pykeen")
    from pykeen import evaluation, models, triples

    task = make_task(model=name, model__reciprocal=False, train__epochs=10)
    task.trainer().fit()
    task.model.entities.weight.data[:30] = task.model.entities.weight.data[0]  # ties too
    splits = {split: torch.from_numpy(ids) for split, ids in task.graph.splits.items()}
    factory = triples.CoreTriplesFactory(splits["train"], len(task.graph.entities), len(task.graph.relations))
    peer = models.model_resolver.make(name, triples_factory=factory, embedding_dim=12, random_seed=0)
    for theirs, ours in zip(
        (*peer.entity_representations, *peer.relation_representations), task.model.parameters(), strict=True
    ):
        rows = torch.stack(ours.chunk(2, 1), -1).flatten(1) if name == "complex" else ours
        theirs._embeddings.weight.data.copy_(rows)

    ours = task.evaluate("test")
    others = [splits["train"], splits["valid"]]
    theirs = evaluation.RankBasedEvaluator().evaluate(
        peer, splits["test"], 8, additional_filter_triples=others, use_tqdm=False
    )
    for side, metrics in ({"both": ours.metrics} | ours.breakdown["side"]).items():
        for metric in "mr", "mrr", "hits@1", "hits@3", "hits@10":
            assert metrics[metric] == pytest.approx(theirs.get_metric(f"{side}.realistic.{metric}"), rel=1e-5)


@pytest.mark.parametrize("name", ["complex", "rotate"])
def test_relation_ranks_against_a_brute_force(name):
    graph = random_graph(0, entities=6, relations=9, facts=(60, 10, 25))
    task, facts = make_task(graph, model=name, evaluator="relations"), set(map(tuple, graph.triples.tolist()))
    ranks = task.evaluate("test").ranks
    for n, (h, r, t) in enumerate(graph.splits["test"].tolist()):
        scores = task.model.score_triples(torch.tensor([(h, other, t) for other in range(9)]))
        better = [other for other in range(9) if scores[other] > scores[r]]
        assert (ranks.raw[0, n], ranks.filtered[0, n]) == (
            1 + len(better),
            1 + sum((h, o, t) not in facts for o in better),
        )


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_each_relations_threshold_is_the_best_on_the_triples_it_was_chosen_on(rows):
    scored = Scored(*(np.array(column) for column in zip(*rows, strict=True)))
    decided = Thresholds.of(scored).decide(scored)
    for relation in set(scored.relations):
        own = scored.where(mine := scored.relations == relation)
        if 0 < own.is_true.mean() < 1:
            best = max(((own.scores > cut) == own.is_true).sum() for cut in range(-1, 6))
            assert (decided.is_called == scored.is_true)[mine].sum() == best


def test_validation_accuracy_is_not_flattered_by_its_own_thresholds():
    rng = np.random.default_rng(0)
    noise = Scored(rng.integers(200, size=2000), rng.random(2000), rng.random(2000) < 0.5)
    assert (
        Thresholds.of(noise).decide(noise).metrics()["accuracy"]
        > 0.6
        > 0.55
        > cross_validated(noise).metrics()["accuracy"]
    )


@pytest.mark.parametrize("labelled", [True, False])
def test_classification_takes_the_datasets_false_triples_and_never_tunes_on_test(labelled):
    graph, accuracies = family_graph(12, 0), []
    for flipped in False, True:
        folder = write_folder(Path(f"graph{flipped}"), graph)
        for split in "valid", "test":
            parts = [
                [(graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in triples]
                for triples in (graph.splits[split], negatives_of(graph, split, False))
            ]
            true, false = parts[::-1] if flipped and split == "test" else parts
            files = (
                {split: [(*row, 1) for row in true] + [(*row, -1) for row in false]}
                if labelled
                else {split: true, f"{split}_negatives": false}
            )
            for name, rows in files.items():
                write_rows(folder / f"{name}.txt", rows)
        run = kgx.train(dataset=folder, evaluator="classification", model={"dim": 32}, train={"epochs": 50}, quiet=True)
        accuracies.append(run.test["accuracy"])
    assert accuracies[0] > 0.9 and sum(accuracies) == pytest.approx(1)
    assert (
        run.metrics["protocol"]["negatives"]["test"] == "the dataset's"
        and "mrr" in kgx.evaluate(run, evaluator="ranking").metrics
    )
