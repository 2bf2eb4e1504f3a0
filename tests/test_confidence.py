import json
import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import batch_at, interrupt, make_task, models_for, outcome, random_graph
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Beta, kl_divergence

import kgx
from kgx.data.corruption import negatives_of
from kgx.evaluation.confidence import ndcg
from kgx.kernels.beta import beta_statistics
from kgx.kernels.queries import Queries
from kgx.models.ubetae import shapes
from kgx.runs.teachers import build_pool
from kgx.training.pool import Pool, candidates
from scripts.generated import planted_confidences, write_rows

QUICK = ["dataset=facts.tsv", "model.dim=16", "train.epochs=4"]
each_model = pytest.mark.parametrize("name", models_for("confidence"))


@pytest.fixture(autouse=True)
def facts(own_folder):
    return write_rows(Path("facts.tsv"), planted_confidences())


def uncertain(seed=0, **sizes):
    graph, rng = random_graph(seed, **sizes), np.random.default_rng(seed)
    return replace(graph, values={split: rng.random(len(rows), np.float32) for split, rows in graph.splits.items()})


def task_of(graph=None, **overrides):
    return make_task(graph or uncertain(), task="confidence", **overrides)


@given(st.integers(1, 40), st.floats(0.05, 200), st.integers(0, 99))
def test_the_beta_kernel_agrees_with_torch(width, scale, seed):
    single = (0.05 + scale * torch.rand(3, 2 * width, generator=torch.Generator().manual_seed(seed))).requires_grad_()
    double, weights = single.detach().double().requires_grad_(), torch.linspace(-1, 1, 3 * width)
    results = [beta_statistics(rows) for rows in (single, double)]
    for result in results:
        (result * weights).sum().backward()
    torch.testing.assert_close(results[0].double(), results[1], atol=1e-5 * (1 + 3 * scale), rtol=1e-5)
    torch.testing.assert_close(single.grad.double(), double.grad, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(results[1][:, 2 * width :], -Beta(*double.chunk(2, 1)).entropy())


def test_ubetae_scores_by_the_weighted_kl_divergence():
    model = task_of(model="ubetae").embedding
    for table in model.entities, model.relations:
        torch.nn.init.normal_(table.weight, std=0.5)
    triples, rows = torch.from_numpy(random_graph(0).splits["test"]), model.entities.weight.double()
    target, weight = model.transform(rows[triples[:, 0]], model.relations.weight.double()[triples[:, 1]])
    divergence = kl_divergence(Beta(*shapes(rows)[None].chunk(2, 2)), Beta(*target[:, None].chunk(2, 2)))
    expected = -(weight[:, None] * divergence).sum(2).float()
    torch.testing.assert_close(model.score_all(Queries.of(triples, len(triples))), expected, atol=1e-4, rtol=1e-4)


@each_model
def test_every_model_learns_confidences_and_is_stored(name):
    run = kgx.train("dataset=facts.tsv", "model.dim=32", "train.epochs=16", model=name, quiet=True)
    assert run.test["mse"] < 0.6 * run.metrics["baselines"]["constant"]["test"]["mse"]
    assert kgx.evaluate(run.path).metrics == run.test
    triples = torch.from_numpy(run.graph.splits["test"])
    among_all = run.model.score_all(Queries.of(triples, len(triples))).gather(1, triples[:, 2:])[:, 0]
    torch.testing.assert_close(run.model.score_triples(triples), among_all, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["transe", "rotate", "complex", "ubetae"])
@pytest.mark.parametrize("head", ["logi", "rect"])
def test_the_head_starts_at_the_mean_confidence_whatever_the_scale_of_the_scores(name, head):
    task = task_of(model=name, model__head=head, train__negative_weight=1, train__margin=30)
    start = task.model.confidences(torch.from_numpy(task.graph.splits["train"])).median()
    assert start == pytest.approx(task.graph.values["train"].mean() / 2, abs=0.1)


def brute_ndcg(task, answers_from, without_train, unseen, gain):
    graph, everyone = task.graph, range(len(task.graph.entities))
    train, test = (set(map(tuple, graph.splits[split].tolist())) for split in ("train", "test"))
    labels, results = defaultdict(list), []
    for split in answers_from:
        for triple, value in zip(graph.splits[split].tolist(), graph.values[split], strict=True):
            labels[tuple(triple)].append(float(value))
    for h, r in {triple[:2] for triple in test}:
        scores = task.model.score_all(Queries.of(torch.tensor([[h, r, 0]]), 1))[0].tolist()
        rivals = [scores[t] for t in everyone if not (without_train and (h, r, t) in train)]
        answers = [t for t in everyone if (h, r, t) in labels and not (unseen and (h, r, t) in train)]
        gains = {t: gain(np.mean(labels[h, r, t])) for t in answers}
        ranks = {t: sum(s > scores[t] for s in rivals) + (sum(s == scores[t] for s in rivals) + 1) / 2 for t in answers}
        ideal = sum(value / math.log2(2 + n) for n, value in enumerate(sorted(gains.values(), reverse=True)))
        results += [sum(gains[t] / math.log2(1 + ranks[t]) for t in answers) / ideal] if answers else []
    return np.mean(results)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("constant", [False, True])
def test_every_metric_against_a_brute_force(seed, constant):
    task = task_of(
        uncertain(seed, entities=9, facts=(70, 20, 40)), model="ukge", model__init_range=1, evaluator__memory_mb=1e-4
    )
    if constant:
        task.model.head.log_scale.data.fill_(-math.inf)
    evaluation, graph = task.evaluate("test"), task.graph
    forms = {
        "ndcg": (["test"], False, False),
        "ndcg_unseen": (["test"], False, True),
        "ndcg_filtered": (["test"], True, True),
        "ndcg_all": (["train", "valid", "test"], False, False),
    }
    for name, form in forms.items():
        for suffix, gain in ("", float), ("_exp", lambda value: 2**value - 1):
            assert evaluation.metrics[name + suffix] == pytest.approx(brute_ndcg(task, *form, gain), abs=1e-5)
        if constant and name != "ndcg_all":
            assert evaluation.baselines["constant"][name] == pytest.approx(evaluation.metrics[name])

    triples = np.concatenate([graph.splits["test"], negatives_of(graph, "test", True)])
    predicted = task.model.confidences(torch.from_numpy(triples)).numpy()
    gaps = predicted - np.pad(graph.values["test"], (0, 40))
    unseen = [triple not in graph.splits["train"].tolist() for triple in triples.tolist()]
    bins = np.minimum(predicted * 10, 9).astype(int)
    expected = {"mse": (gaps**2).mean(), "mae": abs(gaps).mean(), "mse_positive": (gaps[:40] ** 2).mean()}
    expected |= {
        "mse_unseen": (gaps[unseen] ** 2).mean(),
        "ece": sum(abs(gaps[bins == n].sum()) for n in range(10)) / 80,
    }
    assert not all(unseen) and {name: evaluation.metrics[name] for name in expected} == pytest.approx(
        expected, abs=1e-6
    )


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=6), st.integers(0, 20))
def test_ties_gain_no_more_than_a_random_order(gains, others):
    gains, tied = np.array(gains), len(gains) + others
    at_mean_rank = ndcg(np.zeros(len(gains)), gains, np.full(len(gains), (tied + 1) / 2))
    at_random = np.mean([ndcg(np.zeros(len(gains)), gains, np.full(len(gains), rank + 1)) for rank in range(tied)])
    assert at_mean_rank <= at_random + 1e-12 <= 1 + 1e-9


@given(st.integers(0, 99), st.booleans())
def test_drawn_negatives_are_fixed_false_and_as_many_as_the_facts(seed, frequent):
    graph = uncertain(seed)
    false = negatives_of(graph, "test", frequent)
    assert len(false) == 25 and not np.isin(graph.codes(false), graph.codes(graph.triples)).any()
    assert (false == negatives_of(uncertain(seed), "test", frequent)).all()
    assert ((false == graph.splits["test"]).sum(1) == 2).all()


def write_ukge_layout(folder):
    rows = [(h[1:], r[1:], t[1:], value) for h, r, t, value in planted_confidences(60)]
    np.random.default_rng(0).shuffle(rows)
    for name, part in ("train", rows[150:]), ("val", rows[:50]), ("test", rows[50:100]), ("softlogic", rows[100:150]):
        write_rows(folder / f"{name}.tsv", part)
    write_rows(folder / "test_with_neg.tsv", rows[50:100] + [(h, r, h, 0) for h, r, *_ in rows[:37]])
    write_rows(folder / "entity_id.csv", [("entity string", "id"), *((f"word {n}", n) for n in range(60))], ",")
    write_rows(folder / "relation_id.csv", [("id", "rel string"), *((n, f"verb{n}") for n in range(3))], ",")


def test_ukges_layout_gives_names_its_own_negatives_and_soft_logic(cli):
    write_ukge_layout(Path("set"))
    runs = [
        kgx.train("dataset=./set", "model=ukge", *QUICK[1:], train={"soft_logic": used, "soft_logic_weight": 1})
        for used in (False, True)
    ]
    graph, protocol = runs[0].graph, runs[0].metrics["protocol"]
    assert graph.entities[:2] == ["word 0", "word 1"] and graph.relations == ["verb0", "verb1", "verb2"]
    assert protocol["negative_rows"] == {"valid": 50, "test": 37} and protocol["negatives"]["test"] == "the dataset's"
    without, with_rules = (run.model.confidences(torch.from_numpy(graph.splits["soft"])).mean() for run in runs)
    assert with_rules > without + 0.02


@pytest.mark.parametrize(("rescale", "low", "high"), [("[0,100]", 0.35, 0.95), ("minmax", 0.1, 1), ("log", 0.1, 1)])
def test_confidences_outside_the_unit_interval_name_the_setting_that_rescales_them(refused, rescale, low, high):
    write_rows(Path("facts.tsv"), [(*row[:3], 100 * row[3]) for row in planted_confidences()])
    assert "dataset.rescale" in refused("train", *QUICK)
    values = kgx.train(*QUICK, f"dataset.rescale={rescale}").graph.values["train"]
    assert (values.min(), values.max()) == pytest.approx((low, high), abs=0.01)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dataset=family", "model=ubetae"], "does not do the link_prediction task"),
        (["dataset=family", "task=confidence"], "fourth column"),
        (["train.soft_logic=true"], "softlogic"),
        (["model=transe", "model.head=stacked"], "ranking loss"),
        (["evaluator=ranking"], "does not judge"),
        (["train.pool_keep=0"], "train.pool_keep"),
        (["train.semi_supervised=true", "train.teachers=[nowhere]"], "does not exist"),
    ],
)
def test_mistakes(refused, words, message):
    assert message in refused("train", *QUICK, *words)


def test_candidates_come_from_a_relations_domains_and_are_no_training_facts():
    graph = uncertain(entities=60)
    train, drawn = graph.splits["train"], candidates(graph, 20).numpy()
    assert len(drawn) > 1500 and not graph.in_train(drawn).any()
    for columns in [0, 1], [2, 1]:
        assert set(map(tuple, drawn[:, columns])) <= set(map(tuple, train[:, columns]))


def test_the_pool_keeps_the_lowest_variance():
    pool = Pool(torch.arange(15).view(5, 3), torch.arange(5.0), torch.tensor([0.3, 0.1, 0.5, 0.0, 0.2]))
    assert pool.surest(0.6)[1].tolist() == [3, 1, 4]


@pytest.mark.parametrize("name", ["transe", "stacked"])
def test_held_out_facts_never_inform_the_pool(name):
    graph, other = uncertain(0), uncertain(1)
    train = {
        "splits": other.splits | {"train": graph.splits["train"]},
        "values": other.values | {"train": graph.values["train"]},
    }
    pools = [
        build_pool(task_of(each, model=name, train__epochs=6), Path("shelf"))
        for each in (graph, replace(other, **train))
    ]
    assert len(list(Path("shelf").glob("*.safetensors"))) == 6 and pools[0].variances.min() > 0
    torch.testing.assert_close(*pools, atol=0, rtol=0)


def test_a_student_learns_the_pools_labels():
    task = task_of(model="transe", train__epochs=200, train__pool_keep=1, train__pool_weight=5, train__patience=None)
    triples = candidates(task.graph, 1)[:20]
    task.pool = Pool(triples, torch.full((20,), 0.95), torch.zeros(20))
    task.is_validated = False
    task.trainer().fit()
    assert task.model.confidences(triples).min() > 0.8


def test_a_pool_reaches_the_model_under_a_stacked_head():
    plain, taught = (kgx.train(*QUICK, f"train.semi_supervised={used}", "train.teachers=1") for used in (False, True))
    assert not torch.allclose(plain.model.embedding.entities.weight, taught.model.embedding.entities.weight, atol=1e-3)


def test_a_sweep_builds_the_pool_once():
    axes = {"pool_keep": [0.3, 1.0], "pool_samples": [1, 3], "semi_supervised": True, "teachers": 2}
    sweep = kgx.sweep(*QUICK, "model=ukge", train=axes, quiet=True)
    assert (
        not sweep.failures
        and sweep.table["valid_mse"].nunique() == 4
        and sweep.table["valid_mse"].is_monotonic_increasing
    )
    assert sum((run / "run.log").read_text().count("Teacher ") for run in sweep.path.glob("facts-*")) == 2
    assert (
        "constant" in (sweep.path / "results.md").read_text()
        and "constant" not in (sweep.path / "results.csv").read_text()
    )


def test_given_runs_teach_if_they_are_of_the_same_data(cli, refused):
    for name in "transe", "ukge":
        cli("train", *QUICK, f"model={name}", f"out={name}")
    words = *QUICK, "train.semi_supervised=true", "train.teachers=[transe,ukge]"
    assert kgx.train(*words).metrics["seconds"]["teachers"] > 0
    cli("train", *QUICK, "train.refit=true", "out=refitted")
    assert "give them away" in refused("train", *words, "train.teachers=[refitted]")
    assert "the same data" in refused("train", *words, "dataset.split_seed=1")


@pytest.mark.parametrize("extra", [[], ["model=ubetae", "train.semi_supervised=true", "train.teachers=2"]])
def test_an_interrupted_run_ends_as_an_unbroken_one(extra):
    words = *QUICK, "train.validate_every=1", *extra
    interrupt(20, *words, "out=broken")
    assert outcome(kgx.train(*words, "out=broken")) == outcome(kgx.train(*words, "out=whole"))
    assert not Path("broken/.teachers").exists()


def test_predictions_are_confidences_whichever_end_is_asked(cli):
    table = cli("train", *QUICK, "train.epochs=20", "model=ubetae", "out=run").out
    assert "constant" in table and "MSE unseen" in table

    def ask(*words):
        return json.loads(cli("predict", "run", *words, "--format", "json").out)

    for given_end in ("--head", "e3"), ("--tail", "e3"):
        rows = ask(*given_end, "--relation", "r0", "--top", "5", "--uncertainty")
        scores = [row["score"] for row in rows]
        write_rows(Path("asked.tsv"), [(row["head"], row["relation"], row["tail"]) for row in rows])
        assert scores == sorted(scores, reverse=True) and all(0 < row["uncertainty"] < 0.5 for row in rows)
        assert [row["score"] for row in ask("--triples", "asked.tsv")] == pytest.approx(scores, abs=1e-4)
        assert 0 <= min(scores) <= max(scores) <= 1


def test_the_report_draws_the_reliability_plot(cli):
    cli("train", *QUICK, "out=run")
    assert cli("report", "run", "--to", "report").status == 0
    page = Path("report/report.html").read_text()
    assert "predicted confidence" in page and ">constant<" in page


@pytest.mark.parametrize("name", ["ukge", "rotate", "complex", "kg2e"])
def test_false_heads_score_as_their_triples_do(name):
    task = task_of(model=name, model__dropout=0, model__reciprocal=False, train__head_negatives=3)
    objective = task.trainer().objective
    examples = objective.further.supplies[0](batch_at(objective.batches), objective.generator)
    torch.testing.assert_close(examples.scores, task.embedding.score_triples(examples.triples))
