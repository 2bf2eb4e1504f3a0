import math

import numpy as np
import pytest
import torch
from conftest import batch_at, make_task, random_graph
from hypothesis import given
from hypothesis import strategies as st

from kgx.errors import DivergedError
from kgx.kernels.known import KnownAnswers
from kgx.kernels.queries import Queries
from kgx.kernels.table import Table
from kgx.models.base import IGNORED
from kgx.training.batches import Batches
from kgx.training.losses import LOSSES
from kgx.training.negatives import Negatives, is_one_way, resample
from kgx.training.optimizers import _dense_kinds, build_optimizer
from kgx.training.schedules import Schedule

seeds = st.integers(0, 2**31)


def log_sigmoid(x):
    return -np.logaddexp(0, -x)


EXPECTED = {
    "self_adversarial": lambda p, n, g, t: (
        -(log_sigmoid(g + p) + np.exp(t * n) @ log_sigmoid(-g - n) / np.exp(t * n).sum()) / 2
    ),
    "margin": lambda p, n, g, t: np.maximum(0, g - p + n).mean(),
    "softplus": lambda p, n, g, t: -(log_sigmoid(g + p) + log_sigmoid(-g - n).mean()) / 2,
    "cross_entropy": lambda p, n, g, t: np.log(np.exp(t * p) + np.exp(t * n).sum()) - t * p,
}


@pytest.mark.parametrize("name", LOSSES)
@given(seeds, st.floats(0, 5), st.sampled_from([0.0, 0.5, 1.0]))
def test_losses_follow_their_formulas_and_skip_ignored_negatives(name, seed, margin, temperature):
    temperature = temperature or (2.0 if name == "cross_entropy" else 0.0)
    scores = np.random.default_rng(seed).normal(-2, 2, 7)
    padded = torch.tensor(np.insert(scores, [1, 4], IGNORED))[None]
    expected = EXPECTED[name](scores[0], scores[1:], margin, temperature)
    assert LOSSES[name](padded, margin, temperature).item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", LOSSES)
def test_a_query_with_no_negatives_has_a_finite_loss(name):
    scores = torch.tensor([[0.5, IGNORED, IGNORED]], requires_grad=True)
    loss = LOSSES[name](scores, 3.0, 1.0)
    loss.backward()
    assert 0 <= loss.item() < 1 and scores.grad[0, 0].isfinite() and not scores.grad[0, 1:].any()


def test_adversarial_weights_pass_no_gradient():
    scores = torch.tensor([[0.0, 1.0, -1.0]], requires_grad=True)
    LOSSES["self_adversarial"](scores, 0.0, 1.0).backward()
    negative = scores.detach()[0, 1:]
    torch.testing.assert_close(scores.grad[0, 1:], negative.softmax(0) * negative.sigmoid() / 2)


@pytest.mark.parametrize("shared", [False, True])
@given(seeds, st.integers(2, 12), st.integers(1, 15))
def test_negatives_are_never_known_facts(shared, seed, entities, count):
    triples = torch.from_numpy(random_graph(seed, entities).splits["train"])
    facts = set(map(tuple, triples.tolist()))
    sampler = Negatives(KnownAnswers(triples, entities, 3), count, shared, self_share=0.5)
    (own, pool), ignored = sampler.draw(Queries.of(triples, 60), torch.Generator().manual_seed(seed))
    for n, (h, r, t) in enumerate(triples.tolist()):
        answer, *negatives = [*own[n].tolist(), *pool.tolist()]
        known = [((h, r, e) if n < 60 else (e, r, t)) in facts for e in negatives]
        assert answer == (t if n < 60 else h) and not ignored[n, 0]
        assert ignored[n, 2:].tolist() == known[1:]
        assert ignored[n, 1] or not known[0]


def test_negatives_are_uniform_over_the_unknown_entities():
    triples = torch.tensor([[0, 0, 1], [0, 0, 2], [0, 0, 5]])
    sampler = Negatives(KnownAnswers(triples, 7, 1), 40_000, shared=False)
    drawn = sampler.draw(Queries.of(triples[:1], 1), torch.Generator().manual_seed(0))[0].own[0, 1:]
    np.testing.assert_allclose(drawn.bincount() / 40_000, [0.25, 0, 0, 0.25, 0.25, 0, 0.25], atol=0.01)


def test_a_share_of_queries_gets_its_own_entity_as_a_negative():
    triples = torch.tensor([[0, 0, 1]]).repeat(20_000, 1)
    sampler = Negatives(KnownAnswers(triples, 99, 1), 1, shared=False, self_share=0.05)
    candidates, ignored = sampler.draw(Queries.of(triples, 20_000), torch.Generator().manual_seed(0))
    assert (candidates.own[:, 1] == 0).all() and (~ignored[:, 1]).float().mean() == pytest.approx(0.05, abs=0.005)


@given(st.integers(0, 99))
def test_reverse_negatives_are_the_facts_of_one_way_relations_turned_round(seed):
    one_way = torch.from_numpy(random_graph(seed, 40, 2).splits["train"])
    mutual = torch.tensor([[0, 2, 1], [1, 2, 0], [1, 2, 3]])
    triples = torch.cat([one_way, mutual])
    facts, queries = set(map(tuple, triples.tolist())), Queries.both_sides(triples)
    sampler = Negatives(KnownAnswers(triples, 40, 3), 1, shared=False, reverse_shares=1.0 * is_one_way(triples, 3))
    candidates, ignored = sampler.draw(queries, torch.Generator().manual_seed(seed))
    for n, (anchor, r, drawn) in enumerate(torch.stack([*queries[:2], candidates.own[:, 1]], 1).tolist()):
        step = 1 if n < queries.tails else -1
        turned = {e for e in range(40) if (e, r, anchor)[::step] in facts}
        is_used = r != 2 and bool(turned) and (anchor, r, drawn)[::step] not in facts
        assert ignored[n, 1] != is_used and (drawn in turned or not turned)


@given(st.integers(0, 99), st.integers(1, 39), st.floats(0.1, 0.95))
def test_weighed_negatives_stand_for_every_entity_once_on_average(seed, count, importance):
    torch.manual_seed(seed)
    triples = (torch.rand(300, 3) ** 4 * torch.tensor([40, 2, 40])).long()
    negatives = Negatives(KnownAnswers(triples, 40, 2), count, shared=True, importance=importance)
    queries, generator, sums, chances = Queries.of(triples[:1], 1), torch.Generator().manual_seed(seed), 0, 0
    for _ in range(300):
        candidates = negatives.draw(queries, generator)[0]
        shifts = negatives.shifts(candidates)
        assert len(candidates.shared.unique()) == count and shifts[0] == 0
        sums += torch.zeros(40).index_add(0, candidates.shared, shifts[1:].exp()) / 300
        chances += candidates.shared.bincount(minlength=40) / 300
    assert sums.mean() == pytest.approx(1, abs=0.25) and (sums[chances > 0.3] - 1).abs().le(0.4).all()
    assert chances[0] > chances[20:].mean()  # the entity with the most facts


def test_resampled_gradients_are_sparse_and_unbiased():
    gradient = torch.tensor([-1.0, 0.0, 0.6, 0.01, 0.0, 0.2, 0.09, 0.1, 0.0])
    sparse = resample(gradient.repeat(50_000, 1), 3, torch.rand(50_000, 1, generator=torch.Generator().manual_seed(0)))
    assert (sparse[:, 1:] != 0).sum(1).max() == 3 and not sparse[:, gradient == 0].any()
    torch.testing.assert_close(sparse.mean(0), gradient, atol=2e-3, rtol=0)


@pytest.mark.parametrize("bernoulli", [False, True])
@given(seeds, st.integers(1, 150))
def test_an_epoch_takes_every_fact_once(bernoulli, seed, size):
    triples = random_graph(seed).splits["train"]
    batches = Batches(
        torch.from_numpy(triples),
        3,
        size,
        sampler="bernoulli" if bernoulli else "uniform",
        frequency_weights=True,
        seed=seed,
    )
    seen = []
    for step in range(batches.per_epoch, 2 * batches.per_epoch):
        (anchors, relations, answers, tails), weights, *_ = batch_at(batches, step)
        rows = torch.stack([anchors, relations, answers], 1)
        seen += [*rows[:tails].tolist(), *rows[tails:].flip(1).tolist()]
        assert weights.sum() == pytest.approx(1) and (bernoulli or abs(2 * tails - len(rows)) <= 1)
    assert sorted(seen) == sorted(triples.tolist())


def test_bernoulli_corrupts_the_head_of_a_one_to_many_relation_more_often():
    triples = torch.tensor([[head, 0, 1000 + 4 * head + n] for head in range(1000) for n in range(4)])
    batch = batch_at(Batches(triples, 1, 4000, sampler="bernoulli", frequency_weights=False, seed=0))
    assert 1 - batch.queries.tails / 4000 == pytest.approx(4 / 5, abs=0.02)


def test_frequency_weights_are_rotates():
    triples = torch.tensor([[0, 0, 1], [0, 0, 2], [3, 0, 4]])
    batch = batch_at(Batches(triples, 1, 3, sampler="uniform", frequency_weights=True, seed=0))
    expected = np.array([5 + 4, 5 + 4, 4 + 4]) ** -0.5
    np.testing.assert_allclose(batch.weights.sort().values, expected / expected.sum(), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("sgd", torch.optim.SGD), ("adagrad", torch.optim.Adagrad), ("adam", torch.optim.Adam)],
)
def test_each_row_moves_as_under_torchs_optimiser_on_the_steps_that_touch_it(name, kind):
    torch.manual_seed(0)
    table = Table(torch.randn(6, 21))
    rows = [row.detach().clone().requires_grad_() for row in table.weight]
    ours, theirs = build_optimizer(table, name, {}), kind(rows, lr=0.05)
    for _ in range(12):
        ids, target = torch.randint(6, (4,)), torch.randn(4, 21)
        (table(ids) - target).square().sum().backward()
        (torch.stack([rows[n] for n in ids]) - target).square().sum().backward()
        ours.step(0.05)
        theirs.step()
        theirs.zero_grad()
    torch.testing.assert_close(table.weight, torch.stack(rows))


@pytest.mark.parametrize("regularizer", ["n3", "l3"])
def test_a_dense_step_is_that_of_ordinary_autograd(regularizer):
    settings = {"train__regularizer": regularizer, "train__penalty": 0.3, "train__lr": 0.5, "model__init_range": 1.0}
    task = make_task(model="complex", recipe="plain", train__optimizer="torch.optim.SGD", **settings)
    trainer, drawn = task.trainer(), []
    draw = trainer.objective.negatives.draw
    trainer.objective.negatives.draw = lambda *arguments: drawn.append(draw(*arguments)) or drawn[0]
    weights = [weight.detach().clone().requires_grad_() for weight in task.model.parameters()]
    trainer.step()

    queries = batch_at(trainer.objective.batches).queries
    entities, relations = (torch.complex(*weight.chunk(2, 1)) for weight in weights)
    h, r, t = entities[queries.anchors], relations[queries.relations], entities[drawn[0][0].own]
    r = torch.cat([r[: queries.tails], r[queries.tails :].conj()])
    loss = LOSSES["self_adversarial"](((h * r)[:, None] * t.conj()).real.sum(-1), 0.0, 1.0).mean()
    cubed = sum(w.abs().pow(3).sum() for w in weights) if regularizer == "l3" else 0
    cubed += sum(z.abs().pow(3).sum(1).mean() for z in (h, r, t[:, 0])) if regularizer == "n3" else 0
    (loss + 0.3 * cubed).backward()
    assert trainer.progress.first_loss == pytest.approx((loss + 0.3 * cubed).item(), rel=1e-5)
    for before, after in zip(weights, task.model.parameters(), strict=True):
        torch.testing.assert_close(after, before - 0.5 * before.grad)


@pytest.mark.parametrize("name", _dense_kinds())
def test_every_dense_optimiser_trains_restarts_and_resumes(name):
    def start():
        return make_task(model="protate", recipe="paper", train__optimizer=name, train__max_steps=6).trainer()

    whole, resumed = start(), start()
    before = whole.model.entities.weight.clone()
    for step in range(6):
        if step == 4:
            resumed.restore(whole.snapshot())
        for trainer in [whole, resumed][: 1 + (step >= 4)]:
            trainer.step()
    assert torch.equal(resumed.model.entities.weight, whole.model.entities.weight)
    assert not torch.equal(before, whole.model.entities.weight)


def test_schedules():
    def rates(kind, **settings):
        return [Schedule(1.0, 8, kind, **settings)(step) for step in range(8)]

    assert rates("constant", warmup=0.5) == [0.25, 0.5, 0.75, 1, 1, 1, 1, 1]
    assert rates("linear") == [1, 1, 1, 1, 1, 0.75, 0.5, 0.25]
    assert rates("step", decay_start=0.75) == [1] * 6 + [0.1] * 2
    assert rates("cosine", decay_start=0) == pytest.approx([math.cos(math.pi * n / 16) ** 2 for n in range(8)])
    assert rates("linear", decay_start=1) == [1] * 8


def test_restart_clears_the_optimisers_memory_half_way():
    trainer = make_task(recipe="paper", train__max_steps=10).trainer()
    trainer.fit()
    assert trainer.optimizer.state()["0.step"] == 5


@pytest.mark.parametrize(("metric", "scores"), [("mrr", [0.1, 0.5, 0.4, 0.3, 0.9]), ("mr", [9, 2, 3, 4, 1])])
def test_early_stopping_restores_the_weights_of_the_peak(metric, scores):
    task = make_task(train__epochs=9, train__validate_every=1, train__patience=2, train__metric=metric)
    trainer, weights = task.trainer(), []

    def validate():
        weights.append(task.model.entities.weight.detach().clone())
        return {metric: scores[len(weights) - 1]}

    trainer.stopping = trainer.stopping._replace(validate=validate)
    progress = trainer.fit()
    assert (len(weights), progress.best_step) == (4, 2 * trainer.steps_per_epoch)
    assert torch.equal(task.model.entities.weight, weights[1]) and not torch.equal(weights[1], weights[3])


@pytest.mark.parametrize("model", ["mtranse", "transe", "complex"])
@pytest.mark.parametrize("lr", [1e5, 1e30])
def test_divergence_is_an_error(model, lr):
    with pytest.raises(DivergedError, match=r"Lower train\.lr"):
        make_task(model=model, train__lr=lr, train__epochs=5).trainer().fit()


def test_the_seed_alone_decides_the_result():
    def weights(seed):
        torch.seed()
        task = make_task(seed=seed, train__epochs=2)
        task.trainer().fit()
        return task.model.entities.weight

    assert torch.equal(weights(1), weights(1)) and not torch.equal(weights(1), weights(2))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("shared", [False, True])
def test_every_loss_learns(loss, shared):
    task = make_task(
        model__dim=32, train__loss=loss, train__shared_negatives=shared, train__sampler="bernoulli", train__epochs=150,
        train__margin=3,
    )  # fmt: skip
    assert task.trainer().fit().best_score > 0.5  # chance is .06
