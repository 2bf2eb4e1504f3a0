"""The contract of every model in `kgx.models`."""

import numpy as np
import pytest
import torch
from conftest import make_task, models_for, random_graph

import kgx
from kgx import models
from kgx.alignment import models as aligners
from kgx.config.compose import options
from kgx.kernels.queries import Queries

each_model = pytest.mark.parametrize("name", models_for("link_prediction"))


def as_complex(rows):
    real, imaginary = np.split(rows, 2, -1)
    return real + 1j * imaginary


def triangle(gap, period):
    remainder = np.abs(gap) % period
    return np.minimum(remainder, period - remainder)


# The papers' scores, for margin 6 and dim 12: RotatE's code lets (6 + 2)/12 stand for the angle π.
ANGLE = np.pi / (8 / 12)
FORMULAS = {
    "transe": lambda h, r, t, model: -np.abs(h + r - t).sum(-1),
    "mtranse": lambda h, r, t, model: -triangle(h + r - t, model.period).sum(-1),
    "rotate": lambda h, r, t, model: -np.abs(as_complex(h) * np.exp(1j * r * ANGLE) - as_complex(t)).sum(-1),
    "protate": lambda h, r, t, model: -model.modulus.item() * np.abs(np.sin((h + r - t) * ANGLE)).sum(-1),
    "distmult": lambda h, r, t, model: (h * r * t).sum(-1),
    "complex": lambda h, r, t, model: (as_complex(h) * as_complex(r) * as_complex(t).conj()).real.sum(-1),
}


def scrambled(name, **overrides):
    task = make_task(random_graph(0), model=name, train__margin=6, **overrides)
    torch.manual_seed(0)
    for table in task.model.entities, task.model.relations:
        torch.nn.init.normal_(table.weight)
    return task.model, torch.from_numpy(task.graph.splits["test"])


def test_every_model_has_a_config():
    assert sorted(models.names() + models.names(aligners)) == options("model")


@pytest.mark.parametrize("name", FORMULAS)
def test_scores_follow_the_papers_formula(name):
    model, triples = scrambled(name, model__reciprocal=False)
    entities, relations = (table.weight.detach().double().numpy() for table in (model.entities, model.relations))
    h, r, t = triples.numpy().T
    tails = FORMULAS[name](entities[h, None], relations[r, None], entities[None], model)
    heads = FORMULAS[name](entities[None], relations[r, None], entities[t, None], model)
    np.testing.assert_allclose(model.score_all(Queries.both_sides(triples)), np.vstack([tails, heads]), atol=1e-4)


@each_model
@pytest.mark.parametrize("reciprocal", [False, True])
def test_a_triple_scores_as_it_does_among_all_candidates(name, reciprocal):
    model, triples = scrambled(name, model__reciprocal=reciprocal)
    everything = model.score_all(Queries.of(triples, len(triples)))
    torch.testing.assert_close(model.score_triples(triples), everything.gather(1, triples[:, 2:])[:, 0])


@each_model
@pytest.mark.parametrize("recipe", options("recipe"))
def test_training_takes_the_same_steps_on_the_path_of_other_devices(name, recipe, on_reference_path):
    def train():
        task = make_task(model=name, recipe=recipe, train__optimizer="sgd", train__lr=0.01, train__negatives=8)
        trainer = task.trainer()
        # Any tensor made without naming its device lands on `meta`, and fails when it meets the others.
        with torch.device("meta" if reference else "cpu"):
            for _ in range(3):
                trainer.step()
            ranks = task.evaluate("valid").ranks.filtered
        return task.model.state_dict(), ranks

    reference = False
    weights, ranks = train()
    on_reference_path()
    reference = True
    plain_weights, plain_ranks = train()
    torch.testing.assert_close(plain_weights, weights, atol=1e-5, rtol=1e-4)
    assert (ranks == plain_ranks).mean() > 0.9


@each_model
def test_defaults_learn_and_a_stored_run_gives_its_figures_again(name):
    run = kgx.train("dataset.synthetic.families=20", model=name, quiet=True)
    assert run.test["hits@10"] > 0.9  # chance is .04
    assert kgx.evaluate(run.path).metrics == run.test


def test_the_mirror_model_beats_transe_on_the_default_graph():
    mirror, flat = (kgx.train(model=name, quiet=True) for name in ("mtranse", "transe"))
    assert mirror.test["mrr"] > flat.test["mrr"] + 0.1
    spouses = [run.metrics["breakdown"]["test"]["relation"]["spouse_of"]["hits@1"] for run in (mirror, flat)]
    assert spouses[0] > 0.9 > 0.5 > spouses[1]


@pytest.mark.parametrize(("dim", "margin"), [(500, 18), (1000, 30), (33, 2)])
def test_the_automatic_period_puts_random_pairs_past_the_margin(dim, margin):
    model = make_task(random_graph(0, entities=200), model__dim=dim, train__margin=margin).model
    torch.nn.init.uniform_(model.entities.weight, 0, model.period)
    distance = -model.score_all(Queries.of(torch.zeros(1, 3, dtype=torch.int64), 1)).mean()
    assert 1.05 * margin < distance < 1.4 * margin


def test_the_period_can_be_set():
    assert make_task(model__period=0.25).model.comparison.period == 0.25
