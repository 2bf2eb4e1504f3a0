"""Adaptive searches, on planted scores and on real trials."""

import math
from pathlib import Path

import pytest
from conftest import TINY

from kgx.config.overrides import parse
from kgx.config.sweep import compose_sweep
from kgx.data.sources import Sources
from kgx.reports.results import Result
from kgx.sweeps.plan import Planner
from kgx.sweeps.search import build_search

pytest.importorskip("optuna")


def search(score, *words):
    """The batches of configs that a search asks for, when `score(config)` is each one's validation result."""
    config, batches = compose_sweep(parse([*TINY, *words])), []

    def run_trials(requests):
        batches.append([request.config for request in requests])
        values = [score(request.config) for request in requests]
        metrics = [None if value is None else {"valid": {"mrr": value, "mr": value}} for value in values]
        return [Result(request.folder, *request, found) for request, found in zip(requests, metrics, strict=True)]

    build_search(config, Planner(Path("grid"), config.space, Sources())).run(run_trials)
    return batches


@pytest.mark.parametrize(("metric", "sign"), [("mrr", -1), ("mr", 1)])
def test_halving_keeps_the_best_and_trains_them_longer(metric, sign):
    words = (
        "search=halving",
        "train.margin=range(1,19)",
        "train.max_steps=160",
        "train.epochs=auto",
        f"train.metric={metric}",
    )
    batches = search(lambda config: sign * abs(config.train.margin - 7.3), *words)
    assert [{config.train.max_steps for config in batch} for batch in batches] == [{10}, {40}, {160}]
    assert [[config.train.margin for config in batch] for batch in batches] == [list(range(1, 19)), [6, 7, 8, 9], [7]]


def test_halving_pools_seeds_drops_failures_and_keeps_models_apart():
    def score(config):
        return {(1, 0): 0.9, (1, 1): None, (2, 0): 0.8, (2, 1): 0.1}.get((config.train.margin, config.seed), 0.5)

    batches = search(
        score, "search=halving", "search.factor=3", "model=transe,rotate", "train.margin=1,2,3", "seed=0,1"
    )
    finals = [[(c.model.name, c.train.margin, c.seed) for c in batch] for batch in batches[1::2]]
    assert finals == [[(model, 3, 0), (model, 3, 1)] for model in ("transe", "rotate")]


def test_halving_ends_when_everything_fails():
    assert len(search(lambda config: None, "search=halving", "train.margin=range(1,19)")) == 1


def test_tpe_closes_in_on_the_optimum_and_repeats_exactly():
    def score(config):
        return (
            -abs(math.log10(config.train.lr) + 3) - (config.train.loss != "softplus") if config.train.lr < 0.1 else None
        )

    words = "search=tpe", "search.trials=62", "train.lr=tag(log,interval(1e-6,1))", "train.loss=margin,softplus"
    batches = search(score, *words, "model.dim=interval(4,64)")
    first, last = (
        [abs(math.log10(c.train.lr) + 3) for batch in part for c in batch] for part in (batches[:2], batches[-6:])
    )
    assert sum(map(len, batches)) == 62 and sum(last) / len(last) < sum(first) / len(first) / 2
    assert batches == search(score, *words, "model.dim=interval(4,64)")


@pytest.mark.parametrize(
    ("words", "trials"),
    [
        (["search=halving", "train.margin=2,4,6,8"], 5),
        (["search=tpe", "search.trials=6", "train.margin=interval(1,9)"], 6),
    ],
)
def test_a_search_that_is_repeated_trains_nothing_new(cli, words, trials):
    first, again = (cli("sweep", *TINY, *words, "out=grid") for _ in range(2))
    assert first.status == 0 and first.err.count("] finished") == trials
    assert again.out == first.out and f"{trials} of {trials} trials had finished" in again.err
