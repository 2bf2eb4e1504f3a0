"""The contract of every link-prediction model, which finds each by itself, and what is particular to some."""

import json
import re
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import TINY, batch_at, first_loss, interrupt, make_task, models_for, outcome, random_graph
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

import kgx
from kgx import models
from kgx.alignment import models as aligners
from kgx.clustering import models as relational
from kgx.config.compose import compose
from kgx.config.tree import options
from kgx.data.graph import Graph
from kgx.errors import UserError
from kgx.kernels.queries import Queries
from kgx.tasks.automatic import fill_in
from kgx.training import regularizers
from scripts.generated import write_rows

NAMES = models_for("link_prediction")
each_model = pytest.mark.parametrize("name", NAMES)
DIM = 12
ANGLE = np.pi / (8 / DIM)  # at margin 6, RotatE's code lets (6 + 2)/dim stand for π


def halves(rows):
    return np.split(rows, 2, -1)


def as_complex(rows):
    return halves(rows)[0] + 1j * halves(rows)[1]


def dot(left, right):
    return (left * right).sum(-1, keepdims=True)


def cost(gap, model):
    if hasattr(model, "period"):
        return np.minimum(np.abs(gap) % model.period, model.period - np.abs(gap) % model.period).sum(-1)
    return (np.abs(gap) ** model.norm).sum(-1)


def transh(h, r, t, model):
    shift, w = halves(r)[0], halves(r)[1] / np.sqrt(dot(halves(r)[1], halves(r)[1]))
    return -cost(h - dot(w, h) * w + shift - (t - dot(w, t) * w), model)


def transd(h, r, t, model):
    def mapped(entity):
        matrix = halves(r)[1][..., :, None] * halves(entity)[1][..., None, :] + np.eye(DIM)
        return (matrix @ halves(entity)[0][..., None])[..., 0]

    return -cost(mapped(h) + halves(r)[0] - mapped(t), model)


def times_matrix(rows, r):
    return (rows[..., None, :] @ r[..., : DIM**2].reshape(*r.shape[:-1], DIM, DIM))[..., 0, :]


def kg2e(h, r, t, model):
    (h, h_variance), (r, r_variance), (t, t_variance) = (torch.from_numpy(rows).chunk(2, -1) for rows in (h, r, t))
    gap, relation = Normal(h - t, (h_variance + t_variance).sqrt()), Normal(r, r_variance.sqrt())
    energies = {
        "kl": kl_divergence(gap, relation),
        "symmetric_kl": (kl_divergence(gap, relation) + kl_divergence(relation, gap)) / 2,
        "el": -Normal(h - t, (h_variance + t_variance + r_variance).sqrt()).log_prob(r),
    }
    return -energies[model.energy].sum(-1).numpy()


def transg(h, r, t, model):
    spread = np.exp(model.unit * h[..., -1]) / 2 + np.exp(model.unit * t[..., -1]) / 2
    components = r.reshape(*r.shape[:-1], model.room, DIM + 2)  # each with its weight, and whether it is open
    weights = np.exp(model.unit * components[..., -2]) * components[..., -1]
    distances = cost(h[..., None, :-1] + components[..., :-2] - t[..., None, :-1], model)
    mixture = (weights * np.exp(-distances / spread[..., None])).sum(-1) / weights.sum(-1)
    return np.log(mixture * spread ** (-6 / model.norm))


def conve(h, r, t, model):
    def norm(values, n):
        layer = model.norms[n]
        return functional.batch_norm(
            values, *(p.double() for p in (layer.running_mean, layer.running_var, layer.weight, layer.bias))
        )

    both = functional.pad(torch.from_numpy(np.stack([h[:, 0, :-1], r[:, 0]], 1)), (0, 3)).view(-1, 1, 6, 5)
    maps = norm(functional.conv2d(norm(both, 0), model.convolution.weight.double()), 1).relu()
    hidden = norm(maps.flatten(1) @ model.linear.weight.double().T, 2).relu().detach().numpy()
    return dot(hidden[:, None], t[..., :-1])[..., 0] + t[..., -1]


FORMULAS = {
    "transe": lambda h, r, t, model: -cost(h + r - t, model),
    "mtranse": lambda h, r, t, model: -cost(h + r - t, model),
    "transh": transh,
    "mtransh": transh,
    "transd": transd,
    "mtransd": transd,
    "transr": lambda h, r, t, model: -cost(h - t + times_matrix(h - t, r) + r[..., -DIM:], model),
    "rotate": lambda h, r, t, model: -np.abs(as_complex(h) * np.exp(1j * r * ANGLE) - as_complex(t)).sum(-1),
    "protate": lambda h, r, t, model: -model.modulus.item() * np.abs(np.sin((h + r - t) * ANGLE)).sum(-1),
    "distmult": lambda h, r, t, model: (h * r * t).sum(-1),
    "complex": lambda h, r, t, model: (as_complex(h) * as_complex(r) * as_complex(t).conj()).real.sum(-1),
    "linked": lambda h, r, t, model: FORMULAS["complex"](h, r, t, model),  # until its links are weighed
    "hole": lambda h, r, t, model: sum(r[..., k] * (h * np.roll(t, -k, -1)).sum(-1) for k in range(DIM)),
    "rescal": lambda h, r, t, model: (times_matrix(h, r) * t).sum(-1),
    "simple": lambda h, r, t, model: (
        (halves(h)[0] * halves(r)[0] * halves(t)[1] + halves(t)[0] * halves(r)[1] * halves(h)[1]).sum(-1) / 2
    ),
    "conve": conve,
    "kg2e": kg2e,
    "transg": transg,
}
VARIANTS = [
    *((name, {}) for name in NAMES),
    *((name, {"norm": 2}) for name in ("transh", "transr", "transg")),
    *(("kg2e", {"energy": energy}) for energy in ("symmetric_kl", "el")),
]
each_variant = pytest.mark.parametrize(("name", "settings"), VARIANTS, ids=str)


def scrambled(name, settings=(), **overrides):
    """A task whose model has random weights, and every part of it in use."""
    overrides |= {f"model__{key}": value for key, value in dict(settings).items()}
    task = make_task(random_graph(0), model=name, train__margin=6, **overrides)
    model = task.model.eval()
    vars(model).update({"norm": 1, "energy": "kl"} | dict(settings))
    torch.manual_seed(0)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    for table in model.entities, model.relations:
        table.constrain()
    if name == "transg":
        model.counts.copy_(1 + torch.arange(len(model.counts)) % 3)
    return task, torch.from_numpy(task.graph.splits["test"])


def rows_of(model):
    entities, relations = model.entities.weight, model.relations.weight
    if hasattr(model, "room"):
        is_open = (torch.arange(model.room) < model.counts[:, None]).view(-1, 1)
        entities, relations = (
            torch.cat([entities, model.variances.weight], 1),
            torch.cat([relations, model.weights.weight, is_open], 1),
        )
    return entities.detach().double().numpy(), relations.detach().double().numpy().reshape(model.directions, -1)


def test_every_model_has_a_config():
    assert sorted(models.names() + models.names(aligners) + models.names(relational)) == options("model")


@each_variant
def test_scores_follow_the_papers_formula(name, settings):
    task, triples = scrambled(name, settings, model__reciprocal=name == "conve")
    (entities, relations), (h, r, t), formula = rows_of(task.model), triples.numpy().T, FORMULAS[name]
    tails = formula(entities[h, None], relations[r, None], entities[None], task.model)
    if name == "conve":
        heads = formula(entities[t, None], relations[r + 3, None], entities[None], task.model)
    else:
        heads = formula(entities[None], relations[r, None], entities[t, None], task.model)
    np.testing.assert_allclose(task.model.score_all(Queries.both_sides(triples)), np.vstack([tails, heads]), 1e-4, 1e-4)


@each_model
@pytest.mark.parametrize("reciprocal", [False, True])
def test_a_triple_scores_as_it_does_among_all_tails_and_all_relations(name, reciprocal):
    task, triples = scrambled(name, model__reciprocal=reciprocal or name == "conve")
    among_tails = task.model.score_all(Queries.of(triples, len(triples))).gather(1, triples[:, 2:])[:, 0]
    among_relations = task.model.score_relations(triples).gather(1, triples[:, 1:2])[:, 0]
    for scores in among_tails, among_relations:
        torch.testing.assert_close(task.model.score_triples(triples), scores, atol=1e-4, rtol=1e-4)


@each_variant
@pytest.mark.parametrize("shared", [False, True])
def test_the_fused_gradient_is_the_slope_of_the_loss_in_float64(name, settings, shared):
    def loss_of(task):
        return first_loss(task.objective())

    train = {
        "loss": "cross_entropy",
        "shared_negatives": shared,
        "negatives": 7,
        "backward_negatives": None,
        "relation_prediction": 0.3,
    }
    fused, double = (
        scrambled(name, settings, model__dropout=0, **{f"train__{k}": v for k, v in train.items()})[0] for _ in range(2)
    )
    double.model.double()
    double.objective = lambda make=double.objective: as_double(make())
    loss_of(fused).backward()
    for module in fused.model.modules():
        getattr(module, "densify", lambda: None)()
    for (key, weight), exact in zip(fused.model.named_parameters(), double.model.parameters(), strict=True):
        direction, values = torch.randn_like(exact), []
        for step in 1e-7, -2e-7, 1e-7:
            exact.data += step * direction
            values.append(loss_of(double).item())
        slope = 0 if weight.grad is None else (weight.grad * direction).sum().item()
        assert slope == pytest.approx((values[0] - values[1]) / 2e-7, rel=2e-3, abs=2e-4), key


def as_double(objective):
    objective.batches._weights = objective.batches._weights.double()
    return objective


@each_model
@pytest.mark.parametrize("recipe", options("recipe"))
def test_training_takes_the_same_steps_on_the_path_of_other_devices(name, recipe, on_reference_path):
    def train():
        settings = {"train__optimizer": "sgd", "train__lr": 0.01, "train__negatives": 8, "train__batch_size": 64}
        task = make_task(model=name, recipe=recipe, train__backward_negatives=None, **settings)
        trainer = task.trainer()
        # Any tensor made without naming its device lands on `meta`, and fails when it meets the others.
        with torch.device("meta" if reference else "cpu"):
            for _ in range(3):
                trainer.step()
            task.model.eval()
            ranks = task.evaluate("valid").ranks.filtered
        return task.model.state_dict(), ranks

    reference = False
    weights, ranks = train()
    on_reference_path()
    reference = True
    plain_weights, plain_ranks = train()
    torch.testing.assert_close(plain_weights, weights, atol=1e-4, rtol=1e-3)
    assert (ranks == plain_ranks).mean() > 0.9


@each_model
def test_defaults_learn_and_a_stored_run_gives_its_figures_again(name):
    run = kgx.train("dataset.synthetic.families=10", "model.dim=48", "train.max_steps=500", model=name, quiet=True)
    assert run.test["hits@10"] > 0.8  # chance is .08
    assert kgx.evaluate(run.path).metrics == run.test
    assert len(np.load(kgx.export(run, "vectors", ["numpy"])[0])["vectors"]) == len(run.graph.entities)
    assert len(kgx.predict(run, neighbours="family0/0", top=3)) == 3


def test_the_mirror_model_beats_transe_and_its_symmetric_relations_settle_at_half_periods(cli):
    mirror, flat = (kgx.train(model=name, quiet=True) for name in ("mtranse", "transe"))
    assert mirror.test["mrr"] > flat.test["mrr"] + 0.1
    spouses = [run.metrics["breakdown"]["test"]["relation"]["spouse_of"]["hits@1"] for run in (mirror, flat)]
    assert spouses[0] > 0.9 > 0.5 > spouses[1]
    phases = {entry["relation"]: entry for entry in mirror.metrics["exhibits"]["phases"]}
    assert {name for name, entry in phases.items() if entry["symmetric"]} == {"spouse_of", "sibling_of"}
    assert phases["spouse_of"]["settled"] > 0.9
    assert cli("report", mirror.path).status == 0 and "b/2" in Path("outputs/report/report.html").read_text()


@pytest.mark.parametrize(("dim", "margin"), [(500, 18), (1000, 30), (33, 2)])
def test_the_automatic_period_puts_random_pairs_past_the_margin(dim, margin):
    model = make_task(random_graph(0, entities=200), model__dim=dim, train__margin=margin).model
    torch.nn.init.uniform_(model.entities.weight, 0, model.period)
    distance = -model.score_all(Queries.of(torch.zeros(1, 3, dtype=torch.int64), 1)).mean()
    assert 1.05 * margin < distance < 1.4 * margin


def test_the_period_can_be_set():
    assert make_task(model__period=0.25).model.comparison.period == 0.25


@pytest.mark.parametrize("optimizer", ["adam", "torch.optim.Adam"])
def test_kg2e_stays_within_its_constraints_and_exports_its_uncertainty(optimizer):
    bounds = "model.min_variance=0.1", "model.max_variance=0.4"
    run = kgx.train(*TINY, *bounds, "model=kg2e", "train.lr=0.3", f"train.optimizer={optimizer}", quiet=True)
    for table in run.model.entities, run.model.relations:
        means, variances = table.weight.detach().chunk(2, 1)
        assert means.norm(dim=1).max() == pytest.approx(1) and 0.0999 < variances.min() <= variances.max() < 0.4001
    kgx.export(run, "vectors")
    table = pd.read_csv("vectors/relations_uncertainty.csv")
    assert table["name"].tolist() == run.graph.relations and Path("vectors/entities_uncertainty.csv").exists()
    assert table["variance"].tolist() == pytest.approx(variances.prod(1).pow(1 / 16).tolist(), rel=1e-4)


MEANINGS = {
    "right": [(1, 0)],
    "up": [(0, 1)],
    "across": [(1, 1)],
    "back": [(-2, 1)],
    "far": [(2, 5)],
    "one": [(3, -2)],
    "two": [(4, 0), (-1, 4)],
    "three": [(5, 2), (-4, 1), (0, -5)],
}


def write_grid():
    """Entities on a grid, which the first three relations fix. A meaning is a step on it."""
    rng, points = np.random.default_rng(0), set(product(range(14), repeat=2))
    return write_rows(
        Path("grid.tsv"),
        [
            (f"{x} {y}", relation, f"{x + dx} {y + dy}")
            for (x, y), (relation, steps) in product(sorted(points), MEANINGS.items())
            for dx, dy in steps
            if (x + dx, y + dy) in points and rng.random() < 0.95 / len(steps)
        ],
    )


def test_transg_recovers_planted_meanings(cli):
    run = kgx.train(
        dataset=write_grid(),
        model={"name": "transg", "dim": 16},
        train={"patience": None, "loss": "softplus"},
        quiet=True,
    )
    assert dict(zip(run.graph.relations, run.model.counts.tolist(), strict=True)) == {
        r: len(steps) for r, steps in MEANINGS.items()
    }
    for entry in run.metrics["exhibits"]["components"]:
        steps = [
            {tuple(np.diff(np.array([name.split() for name in fact], int), axis=0)[0]) for fact in part["examples"]}
            for part in entry["components"]
        ]
        assert sorted(map(sorted, steps)) == sorted([step] for step in MEANINGS[entry["relation"]])
    assert cli("report", run.path).status == 0 and "principal axes" in Path("outputs/report/report.html").read_text()


def test_transgs_growth_survives_a_resume():
    words = (
        f"dataset={write_grid()}",
        "model=transg",
        "model.dim=16",
        "train.patience=null",
        "train.loss=softplus",
        "train.max_steps=1200",
    )
    interrupt(600, *words, "out=broken")
    whole = kgx.train(*words, "out=whole")
    assert outcome(kgx.train(*words, "out=broken")) == outcome(whole) and whole.model.counts.max() > 1


def test_transgs_gate_leaves_a_fact_alone_only_past_its_components_times_the_margins_odds():
    task, _ = scrambled("transg", train__loss="margin")
    batch = batch_at(task.objective().batches)
    counts = task.model.counts[batch.queries.relations]
    losses = task.objective().loss(torch.tensor([6 + np.log(2), 0]).float().expand(len(counts), 2), batch)
    assert ((losses > 1e-5) == (counts == 3)).all() and (counts == 3).any()


@pytest.mark.parametrize("name", ["complex", "distmult", "rescal"])
@pytest.mark.parametrize("reciprocal", [False, True])
def test_the_regularisers_and_the_relation_loss_follow_their_formulas(name, reciprocal):
    task, _ = scrambled(name, model__reciprocal=reciprocal, train__frequency_weights=False)
    model, batch = task.model, batch_at(task.objective().batches)
    arguments = model, batch, model.encode(batch.queries), model.entities(batch.queries.answers)
    (entities, relations), (ids, tails) = rows_of(model), model.relation_ids(batch.queries)
    anchors, answers, is_forward = (
        entities[batch.queries.anchors],
        entities[batch.queries.answers],
        np.arange(len(ids))[:, None] < tails,
    )
    h, r, t = np.where(is_forward, anchors, answers), relations[ids], np.where(is_forward, answers, anchors)
    basis, formula = np.eye(h.shape[1])[None], FORMULAS[name]
    images = formula(h[:, None], r[:, None], basis, model), formula(basis, r[:, None], t[:, None], model)
    dura = (dot(h, h) + dot(t, t)) / 2 + 1.5 * sum(dot(image, image) for image in images)
    assert regularizers.dura(*arguments).item() == pytest.approx(dura.mean(), rel=1e-4)
    if name != "rescal":
        moduli = [np.abs(as_complex(rows) if name == "complex" else rows) for rows in (h, r, t)]
        assert regularizers.n3(*arguments).item() == pytest.approx(sum((m**3).sum(1).mean() for m in moduli), rel=1e-4)
        scores = torch.from_numpy(formula(h[:, None], relations[None], t[:, None], model))
        assert regularizers.relation_loss(*arguments, None).item() == pytest.approx(
            functional.cross_entropy(scores, ids).item(), rel=1e-4
        )


def test_one_against_all_is_the_softmax_over_every_entity_that_is_no_other_answer():
    extras = "penalty", "self_negatives", "reverse_negatives", "relation_prediction"
    task, _ = scrambled("distmult", train__negatives="all", **{f"train__{extra}": 0 for extra in extras})
    objective = task.objective()
    queries, known = batch_at(objective.batches).queries, objective.negatives.known
    scores = task.model.score_all(queries)
    others = known.contains(known.spans(queries), torch.arange(23)[None]).scatter(1, queries.answers[:, None], False)
    assert first_loss(objective).item() == pytest.approx(
        functional.cross_entropy(scores.masked_fill(others, -torch.inf), queries.answers).item()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["model=conve", "model.reciprocal=false"], "model.reciprocal=true"),
        (["model=rotate", "train.regularizer=dura"], "bilinear"),
        (["model=kg2e", "model.energy=kll"], "Did you mean kl?"),
        (["model=complex", "train.typed_negatives=0.5"], "train.shared_negatives=false"),
        (["model.target=os:getcwd"], "not a subclass"),
        (["model.target=nowhere:Thing"], "PYTHONPATH"),
    ],
)
def test_a_part_that_does_not_fit_the_model_is_refused(refused, words, message):
    assert message in refused("train", *words)


@pytest.fixture
def own_model(monkeypatch):
    """The files that the docs show."""
    page = (Path(__file__).parents[1] / "docs/models.md").read_text("utf-8")
    blocks = re.findall(r"```\w+\n# (\S+\.(?:py|yaml))\n(.*?)```", page, re.DOTALL)
    assert len(blocks) == 2 and sum(text.count("\n") for _, text in blocks) < 50
    for path, text in blocks:
        write_rows(Path(path), [[text]])
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=":")
    monkeypatch.setenv("KGX_CONF", "")
    yield
    sys.modules.pop("stretch", None)


def test_a_users_own_model_trains_and_is_imported_from_a_run_only_on_request(own_model, cli, refused):
    assert (
        cli("train", "--config-dir", "myconf", "model=stretch", "dataset.synthetic.families=10", "out=run").status == 0
    )
    assert "model=stretch" in cli("list", "models").out and kgx.load("run").test["hits@10"] > 0.8
    assert not kgx.sweep("model=stretch", *TINY, "seed=0,1", quiet=True).failures

    del sys.modules["stretch"]
    for words in ["eval"], ["predict", "--relation", "parent_of"], ["export", "--to", "vectors"]:
        assert "--trust" in refused(words[0], "run", *words[1:])
    with pytest.raises(UserError, match="trust=True"):
        _ = kgx.load("run").model
    assert cli("report", "run").status == 0 and "stretch" not in sys.modules
    assert json.loads(cli("eval", "run", "--trust", "--format", "json").out)[0]["mrr"] == kgx.load("run").test["mrr"]


def test_the_default_model_follows_the_graphs_density():
    for facts, name in (300, "mtranse"), (3000, "linked"):
        graph: Graph = random_graph(0, entities=100, facts=(facts, 1, 1))
        write_rows(Path("facts.tsv"), graph.splits["train"].tolist())
        assert kgx.resolve(dataset="facts.tsv").model.name == name
        write_rows(Path("scored.tsv"), [[*fact, 0.5] for fact in graph.splits["train"].tolist()])
        assert kgx.resolve(dataset="scored.tsv", task="link_prediction").model.name == name


def test_the_default_takes_the_published_settings_of_complex():
    default, named = (compose({"dataset": "fb15k-237", "recipe": "paper"} | m) for m in ({}, {"model": "complex"}))
    assert default.train == named.train and default.model.init_range == named.model.init_range


def test_a_large_dense_graph_gets_the_negatives_that_suit_how_far_its_facts_repeat():
    plain = random_graph(0, 3000, 10, (100_000, 10, 10))
    facts = plain.splits["train"][:50_000] % [3000, 5, 3000]
    echoing = replace(plain, splits=plain.splits | {"train": np.vstack([facts, facts[:, ::-1] + [0, 5, 0]])})
    chosen = [fill_in(compose({"model": "complex"}), graph).train for graph in (plain, echoing, random_graph(0))]
    assert [(train.importance, train.frequent_negatives) for train in chosen] == [(0.7, 0), (0, 0.5), (0, 0)]
    middling = random_graph(0, 1000, 10, (20_000, 10, 10))
    assert [make_task(middling, model=name).config.train.importance for name in ("linked", "complex")] == [0.7, 0]
    assert chosen[0].penalty > chosen[2].penalty > chosen[1].penalty
