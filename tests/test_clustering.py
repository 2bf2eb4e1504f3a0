import json
import math
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import interrupt, models_for, outcome, random_graph, write_folder
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.metrics import adjusted_rand_score, average_precision_score

import kgx
from kgx.clustering import partitions
from kgx.clustering.conditionals import Grams, Kronecker, Prior
from kgx.clustering.consensus import consensus
from kgx.clustering.likelihoods import Dense, Factors, Sparse
from kgx.clustering.models.base import Domain
from kgx.clustering.models.bctf import BCTF, NOISE_PRIOR
from kgx.clustering.models.irm import IRM
from kgx.data.catalogue import locate
from kgx.data.observations import Cells, observe, world_of
from kgx.evaluation.cells import average_precision
from scripts.generated import write_rows

CPU = torch.device("cpu")
each_model = pytest.mark.parametrize("name", models_for("clustering"))


def all_partitions(count):
    found = [(0,)]
    for _ in range(count - 1):
        found = [(*labels, k) for labels in found for k in range(max(labels) + 2)]
    return found


def canonical(labels):
    numbers = {}
    return tuple(numbers.setdefault(label, len(numbers)) for label in labels.tolist())


def log_restaurant(labels, concentration):
    return sum(math.log(concentration) + math.lgamma(size) for size in Counter(labels).values())


def distance_to(exact, visits):
    """Total variation, between log weights by partition and a chain's visits."""
    chances, counts = special.softmax(list(exact.values())), Counter(visits)
    assert chances.max() < 0.5
    return sum(abs(chance - counts[key] / len(visits)) for key, chance in zip(exact, chances, strict=True)) / 2


@pytest.mark.parametrize(("with_gibbs", "proposals"), [(True, 0), (False, 4), (True, 2)])
def test_partitions_are_visited_as_often_as_the_enumerated_posterior_says(with_gibbs, proposals):
    values = np.random.default_rng(0).normal(size=(5, 2)) * 0.5 + [[1], [1], [-1], [-1], [0]]
    shape, scale, strength, concentration = hypers = np.array([2.0, 0.7, 0.5, 1.3])

    def log_density(members):  # in each coordinate, a multivariate Student-t
        spread = scale / shape * (np.eye(len(members)) + 1 / strength)
        return stats.multivariate_t(shape=spread, df=2 * shape).logpdf(members.T).sum()

    exact = {
        labels: log_restaurant(labels, concentration)
        + sum(log_density(values[np.array(labels) == k]) for k in set(labels))
        for labels in all_partitions(5)
    }
    labels, visits = np.zeros(5, np.int64), []
    for seed in range(30_000):
        if with_gibbs:
            partitions.gibbs(values, labels, hypers, 2 * seed)
        partitions.split_merge(values, labels, hypers, proposals, 2 * seed + 1)
        visits.append(canonical(labels))
    assert distance_to(exact, visits) < 0.03


@pytest.mark.slow
def test_the_irm_visits_partitions_as_often_as_the_enumerated_posterior_says():
    rng = np.random.default_rng(1)
    triples = rng.permutation(np.indices((4, 2, 4)).reshape(3, -1).T)[:26]
    cells = Cells(triples, (rng.random(26) < 0.5).astype(np.float32))
    model = IRM(Domain(4, 2, {"entities": np.arange(4), "relations": np.arange(2)}, False, True, CPU), 0.8, 2.0)
    model.observe(cells)
    exact, (a, b, _) = {}, model.prior
    for labels, kinds in product(all_partitions(4), all_partitions(2)):
        blocks = (
            pd.Series(cells.values)
            .groupby(np.array([16 * labels[h] + 4 * kinds[r] + labels[t] for h, r, t in triples]))
            .agg(["sum", "size"])
        )
        evidence = (special.betaln(a + blocks["sum"], b + blocks["size"] - blocks["sum"]) - special.betaln(a, b)).sum()
        exact[labels, kinds] = evidence + log_restaurant(labels, 0.8) + log_restaurant(kinds, 0.8)
    state, visits = model.start(0, rng), []
    for _ in range(6000):
        state = model.sweep(state, rng)
        visits.append((canonical(state["entities"]), canonical(state["kinds"])))
    assert distance_to(exact, visits) < 0.05


def from_the_prior(rng, entities, relations, dim):
    state = {"noise": np.array([1 / rng.gamma(NOISE_PRIOR[0], 1 / NOISE_PRIOR[1])])}
    for family, count, width in ("entities", entities, 2 * dim), ("relations", relations, dim**2):
        shape, scale, strength, concentration = hypers = rng.gamma(
            partitions.HYPERPRIORS[:, 0], 1 / partitions.HYPERPRIORS[:, 1]
        )
        labels = [0]
        for n in range(1, count):
            labels.append(max(labels) + 1 if rng.random() < concentration / (n + concentration) else rng.choice(labels))
        variances = scale / rng.gamma(shape, size=(count, width))
        values = rng.normal(rng.normal(0, (variances / strength) ** 0.5)[labels], variances[labels] ** 0.5)
        state |= {f"labels.{family}": np.array(labels), f"hypers.{family}": hypers}
        state |= (
            {"matrices": values}
            if family == "relations"
            else {"left": values[:, :dim].copy(), "right": values[:, dim:].copy()}
        )
    return state


@pytest.mark.parametrize("is_dense", [False, True])
def test_geweke_sweeps_leave_the_joint_distribution_of_parameters_and_data_as_it_is(is_dense):
    """Draws from the prior are followed by data and a sweep, three times. They must still be draws from the prior."""
    rng, count = np.random.default_rng(0), 900
    triples = rng.permutation(np.indices((3, 2, 3)).reshape(3, -1).T)[:13]
    model = BCTF(
        Domain(3, 2, {"entities": np.arange(3), "relations": np.arange(2)}, is_dense, False, CPU), dim=2, split_merges=1
    )
    model.observe(Cells(triples, np.array([-1, 1] * 6 + [0]) * (13 / 12) ** 0.5))

    def fitted(state):
        matrices = state["matrices"].reshape(2, 2, 2)[triples[:, 1]]
        return np.einsum("ni,nij,nj->n", state["left"][triples[:, 0]], matrices, state["right"][triples[:, 2]])

    def summary(state, data):
        sizes = [np.abs(state[key].flat[0]) for key in ("left", "right", "matrices")]
        hypers = [*state["hypers.entities"], *state["hypers.relations"], state["noise"][0]]
        standardised = 1e-6 + np.square(data - fitted(state)).mean() / state["noise"][0]
        clusters = [len(set(state[f"labels.{family}"])) for family in ("entities", "relations")]
        return [*np.log([*sizes, *hypers, standardised, np.abs(state["left"][0, 0] - state["left"][1, 0])]), *clusters]

    changes = []
    while len(changes) < count:
        state = from_the_prior(rng, 3, 2, 2)
        data = rng.normal(fitted(state), state["noise"] ** 0.5)
        before = summary(state, data)
        for again in False, True, True:
            data = rng.normal(fitted(state), state["noise"] ** 0.5) if again else data
            model.values = torch.from_numpy(data)
            model.likelihood.aim(model.values)
            state = model.sweep(state, rng)
        changes.append(np.subtract(summary(state, data), before))
    scores = np.mean(changes, 0) / stats.sem(changes)
    assert np.abs(scores).max() < 3.5, scores.round(1)


@given(st.integers(0, 99), st.integers(1, 6))
def test_a_kronecker_product_gives_the_draws_of_the_whole_matrix(seed, rows):
    """A draw is linear in its normal numbers, so unit vectors in their place give a root of its covariance."""
    torch.manual_seed(seed)
    left, right = (part.T @ part for part in torch.randn(2, rows, 3).double())  # singular, with under three rows
    moment, groups = torch.randn(2, 3, 3).double(), torch.tensor([1, 0])
    prior = Prior(torch.randn(2, 9).double(), (2 * torch.randn(2, 9).double()).exp(), groups)
    whole, factored = Grams(torch.kron(left, right)[None], moment.flatten(1)), Kronecker(left, right, moment)
    mode = whole.draw(0.3, prior, moment.new_zeros)
    covariance = (whole.gram / 0.3 + prior.precisions[groups].diag_embed()).inverse()
    spread = covariance.diagonal(dim1=1, dim2=2).sqrt()

    def moved(unit):
        parts = iter(unit.view(2, 3, 3))
        return (factored.draw(0.3, prior, lambda shape: next(parts).expand(shape)) - mode) / spread

    assert moved(torch.zeros(18).double()).abs().max() < 0.01
    root = torch.stack([moved(unit) for unit in torch.eye(18).double()], 2)
    torch.testing.assert_close(root @ root.mT, covariance / spread[:, None] / spread[..., None], atol=0.02, rtol=0)


@given(st.integers(0, 99), st.integers(1, 4))
def test_both_likelihoods_give_the_design_matrixs_sums(seed, dim):
    torch.manual_seed(seed)
    triples = torch.cartesian_prod(*map(torch.arange, (5, 3, 5)))[torch.randperm(75)]
    values, factors = (
        torch.randn(75).double(),
        Factors(*(torch.randn(n, size).double() for n, size in ((5, dim), (5, dim), (3, dim**2)))),
    )
    for likelihood, count in (Dense(triples, 5, 3), 75), (Sparse(triples[:20], dim), 20):
        likelihood.aim(values[:count])
        (h, r, t), matrices = triples[:count].T, factors.matrices.view(3, dim, dim)
        left, right = factors.left[h], factors.right[t]
        designs = (
            (matrices[r] @ right[..., None])[..., 0],
            (left[:, None] @ matrices[r])[:, 0],
            (left[..., None] * right[:, None]).flatten(1),
        )
        torch.testing.assert_close(likelihood.fit(factors), (designs[0] * left).sum(1))
        for which, (owners, design) in enumerate(zip((h, t, r), designs, strict=True)):
            *grams, moment = likelihood.evidence(factors, which)
            gram, moment = grams[0] if len(grams) == 1 else torch.kron(*grams)[None], moment.flatten(1)
            for n in range(len(moment)):
                rows = design[owners == n]
                torch.testing.assert_close(
                    (gram[n % len(gram)], moment[n]), (rows.T @ rows, values[:count][owners == n] @ rows)
                )


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=1, max_size=30))
def test_auc_pr_is_scikit_learns_average_precision(rows):
    scores, is_true = (np.array(column) for column in zip(*rows, (2, True), strict=True))
    assert average_precision(scores, is_true) == pytest.approx(average_precision_score(is_true, scores))


def test_the_consensus_is_the_sample_nearest_the_others():
    labels, certainty = consensus(np.array([[0, 1, 2, 3, 4], [5, 5, 2, 2, 2], [1, 1, 0, 0, 0], [0, 0, 0, 1, 1]]))
    assert labels.tolist() == [1, 1, 0, 0, 0] and certainty.tolist() == [0.75, 0.75, 0.5, 0.625, 0.625]


def test_false_cells_and_unobserved_ones():
    small, large = random_graph(0), random_graph(0, entities=100_000)
    closed, sampled = (observe(graph, ("train", "test"), world_of(graph), 2) for graph in (small, large))
    facts = {*map(tuple, small.splits["train"]), *map(tuple, small.splits["test"])}
    assert len(closed.values) == 23 * 3 * 23 and set(map(tuple, closed.triples[closed.values == 1])) == facts
    assert (len(sampled.values), sampled.values.sum()) == (3 * 145, 145)


def test_where_heads_and_tails_are_two_kinds_only_cells_between_them_count():
    likes = write_rows(
        Path("likes.tsv"), [(f"user{u}", "likes", f"film{f}") for u in range(12) for f in range(10) if u % 2 == f % 2]
    )
    run = kgx.train(dataset=likes, model={"name": "bctf", "dim": 3}, train={"epochs": 20}, quiet=True)
    assert sum(run.metrics["protocol"]["cells"][split] for split in ("train", "valid", "test")) == 120
    assert {cluster["kind"] for cluster in run.metrics["exhibits"]["clusters"]} == {"heads", "tails"}


def planted(entities=48, relations=9, seed=0):
    """Four clusters of entities and three of relations, whose blocks are nearly full or nearly empty."""
    rng = np.random.default_rng(seed)
    chances = np.where(rng.random((4, 3, 4)) < 0.4, 0.9, 0.05)
    cells = product(range(entities), range(relations), range(entities))
    return write_rows(
        Path("facts.tsv"),
        [(f"e{h}", f"r{r}", f"e{t}") for h, r, t in cells if rng.random() < chances[h % 4, r % 3, t % 4]],
    )


@pytest.mark.parametrize(("name", "seed"), [("bctf", 0), ("bctf", 1), ("irm", 0)])
def test_planted_clusters_are_recovered_by_name(name, seed, cli):
    printed = cli(
        "train", f"dataset={planted(seed=seed)}", f"model={name}", "train.epochs=200", f"seed={seed}", "out=run"
    ).out
    cli("export", "run", "--to", "out")
    table = pd.read_csv("out/clusters.csv")
    for kind, count in ("entities", 4), ("relations", 3):
        rows = table[table.kind == kind]
        assert adjusted_rand_score(rows.name.str[1:].astype(int) % count, rows.cluster) >= 0.9
    assert all(member in printed for member in table.name) and cli("report", "run").status == 0
    assert "share a cluster" in (page := Path("outputs/report/report.html").read_text()) and "the data: r" in page


@each_model
@pytest.mark.parametrize("world", ["closed", "open"])
def test_every_model_is_an_ordinary_run(name, world):
    words = (
        f"dataset={planted(24, 3)}",
        f"model={name}",
        f"train.world={world}",
        "train.epochs=40",
        *["model.dim=4"] * (name != "irm"),
    )
    interrupt(25, *words, "out=broken")
    run = kgx.train(*words, "out=whole")
    assert outcome(kgx.train(*words, "out=broken")) == outcome(run)
    assert run.test["rmse"] < 0.85 * run.metrics["baselines"]["constant"]["test"]["rmse"] and run.test["auc_pr"] > 0.7
    assert (
        kgx.evaluate(run.path).metrics == run.test
        and kgx.evaluate(run.path, "evaluator.split=valid").metrics == run.valid
    )
    rows = kgx.predict(run, relation="r0", tail="e1", top=24, known=True)
    assert rows.score.is_monotonic_decreasing and run.score(rows.values[:, :3].tolist()) == pytest.approx(
        rows.score, abs=1e-5
    )
    assert (
        name == "map"
        or ((rows.low <= rows.score + 0.02) & (rows.score <= rows.high + 0.02) & (rows.low <= rows.high)).all()
    )
    assert kgx.export(run, "out")


@each_model
def test_ranking_keeps_the_datasets_splits(name):
    run = kgx.train("dataset.synthetic.families=4", f"model={name}", "evaluator=ranking", "train.epochs=60", quiet=True)
    assert run.test["mrr"] > 0.2 and kgx.evaluate(run).metrics == run.test  # chance is .09


def test_a_tenth_is_held_out_and_noise_there_cannot_be_predicted():
    graph = random_graph(0, entities=30, facts=(900, 50, 50))
    run = kgx.train(dataset=write_folder(Path("noise"), graph), model="btf", train={"epochs": 40}, quiet=True)
    cells = run.metrics["protocol"]["cells"]
    assert (cells["test"], cells["valid"], cells["train"]) == (270, 243, 2187)
    assert min(run.test["rmse"], run.valid["rmse"]) > 0.42 and run.test["auc_pr"] < 0.45


def write_matrix(separator=",", decimal="."):
    rng = np.random.default_rng(0)
    values = 3 * rng.normal(size=(30, 2)) @ rng.normal(size=(2, 25)) + 10
    noisy = pd.DataFrame(
        values + rng.normal(0, 0.5, values.shape), [f"row {n}" for n in range(30)], [f"c{n}" for n in range(25)]
    )
    noisy.mask(np.eye(30, 25, dtype=bool)).round(3).to_csv("matrix.csv", sep=separator, decimal=decimal)
    return values


def test_a_real_valued_matrix_with_gaps_gets_intervals_that_cover_the_truth(cli):
    write_matrix(";", ",")
    other = kgx.resolve(dataset="matrix.csv")
    truth = write_matrix()
    run = kgx.train(dataset="matrix.csv", model={"dim": 4}, train={"chains": 2, "epochs": 500}, quiet=True)
    assert (
        run.config.dataset.sha256
        == other.dataset.sha256
        == kgx.resolve(dataset=pd.read_csv("matrix.csv", index_col=0)).dataset.sha256
    )
    assert run.config.model.name == "bctf" and run.test["rmse"] < 0.8 and "auc_pr" not in run.test
    rows = kgx.predict(run, triples=[(f"row {h}", "has", f"c{t}") for h, t in product(range(30), range(25))])
    assert 0.8 < ((rows.low < truth.ravel()) & (truth.ravel() < rows.high)).mean() < 0.995
    diagnostics = run.metrics["diagnostics"]
    assert 0.98 < diagnostics["rhat_median"] < 1.05 and diagnostics["ess_median"] > 50
    assert [
        row["tail"]
        for row in json.loads(cli("predict", run.path, "--head", "row 3", "--relation", "has", "--format", "json").out)
    ] == ["c3"]


def test_the_logistic_likelihood_gives_chances():
    run = kgx.train(dataset=planted(24, 3), model={"name": "map", "likelihood": "logistic", "dim": 4}, quiet=True)
    scores = kgx.predict(run, head="e0", top=72, known=True).score
    assert run.test["rmse"] < 0.32 and 0 < scores.min() < 0.15 < 0.8 < scores.max() < 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dataset=matrix.csv", "model=irm"], "from 0 to 1"),
        (["dataset=matrix.csv", "evaluator=ranking"], "list of facts"),
        (["dataset=matrix.csv", "train.metric=auc_pr"], "Use rmse"),
        (["model=bctf", "train.world=given"], "fourth column"),
        (["model=bctf", "model.dim=500"], "Lower model.dim"),
        (["model=bctf", "evaluator=classification"], "does not judge"),
        (["model=bctf", "dataset.synthetic.families=900", "train.world=closed"], "train.world=open"),
    ],
)
def test_mistakes(refused, words, message):
    write_matrix()
    assert message in refused("train", *words)


@pytest.mark.slow
def test_animals_fall_into_groups_that_a_person_would_recognise():
    if not locate("animals"):
        pytest.skip("animals is not under KGX_DATA")
    clusters = kgx.train(dataset="animals", quiet=True).metrics["exhibits"]["clusters"]
    of = {name: cluster["cluster"] for cluster in clusters if cluster["kind"] == "heads" for name in cluster["members"]}
    groups = (
        ["blue whale", "humpback whale", "dolphin"],
        ["antelope", "horse", "zebra", "deer"],
        ["gorilla", "chimpanzee", "spider monkey"],
    )
    found = [{of[name] for name in group} for group in groups]
    assert all(len(each) == 1 for each in found) and len(set.union(*found)) == 3 and 4 <= len(set(of.values())) <= 20
