import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import kgx.conf
import numpy as np
import pytest
import yaml
from conftest import TINY, models_for, random_graph, write_folder
from hypothesis import given
from hypothesis import strategies as st

from kgx.config.compose import compose, compose_dataset
from kgx.config.overrides import Choices, Interval, as_axis, parse, spell
from kgx.config.tree import options
from kgx.data.sources import load_data
from kgx.runs.request import prepare
from scripts.generated import planted_pair, write_openea


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.epoch=3", "Did you mean train.epochs?"),
        ("+train.epoch=3", "Did you mean train.epochs?"),
        ("trian.lr=0.1", "Did you mean train.lr?"),
        ("lr=0.1", "Did you mean train.lr?"),
        ("model.margin=3", "Did you mean train.margin?"),
        ("model.dims=3", "Did you mean model.dim?"),
        ("model.perod=3", "Did you mean model.period?"),
        ("evaluator.splt=valid", "Did you mean evaluator.split?"),
        ("model=mtranes", "Did you mean mtranse?"),
        ("dataset=wn18r", "Did you mean wn18rr?"),
        ("recipe=papr", "Did you mean paper?"),
        ("train.loss=softplsu", "Did you mean softplus?"),
        ("train.metric=mmr", "Did you mean m"),
        ("train.optimizer=adagard", "Did you mean adagrad?"),
        ("train.optimizer_args.momentun=0.5", "Did you mean momentum?"),
        ("train.optimizer_args.momentum=1", "between 0 and 1"),
        ("model.dim=0", "model.dim cannot be 0: it should be greater than 0 or 'auto'"),
        ("model.dim=1.5", "model.dim cannot be 1.5"),
        ("model.period=-1", "model.period cannot be -1"),
        ("train.lr=nan", "train.lr cannot be nan"),
        ("train.self_negatives=2", "less than or equal to 1"),
        ("train.margin=0", "model.period"),
        ("evaluator.hits=[1,0]", "evaluator.hits cannot be 0"),
        ("train.negatives=100000000", "must be under 2,000,000,000"),
        ("train.negatives=${model.dim}", "refers to a setting that is auto"),
        ("train.epochs=true", "train.epochs cannot be"),
        ("train.margin=range(1,5,0)", "Cannot read the value"),
        ("dataset=~nobody-at-all/x", "does not exist"),
        ("train=3", "train cannot be 3"),
        ("seed=-1", "seed cannot be -1"),
        ("device=cuda:99", "device=cuda:99 is not available"),
        ("device=gpu", "device=gpu is not available"),
        ("model.dim=8,16", "kgx sweep"),
        ("launcher=ray", "kgx sweep"),
        ("umls", "key=value"),
        ("train.lr=[", "Cannot read the value"),
        ("train.lr=${nothing}", "Cannot resolve train.lr"),
        ("dataset=./nowhere", "nowhere does not exist"),
        ("dataset.encoding=klingon", "no text encoding"),
        ("--epochs", "Unrecognized arguments"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(refused, override, message):
    assert message in refused("train", override)
    assert not Path("outputs").exists()


def test_a_dense_optimisers_arguments_are_tried_before_training(refused):
    assert "refuses them" in refused("train", "train.optimizer=torch.optim.Adam", "train.optimizer_args.amsgrad=1")


def test_a_length_on_the_command_line_replaces_the_recipes():
    by_steps = compose({"dataset": "wn18rr", "train.max_steps": 50_000}).train
    by_epochs = compose({"recipe": "paper", "train.epochs": 900}).train
    assert (by_steps.epochs, by_epochs.max_steps) == ("auto", None)


def test_beside_a_path_a_datasets_name_is_a_label():
    dataset = compose({"dataset": "./mine", "dataset.name": "umls"}).dataset
    assert (dataset.name, dataset.path, dataset.download) == ("umls", "./mine", None)


def test_a_misspelt_verb(refused):
    assert "Did you mean train?" in refused("trian")


def test_names_match_in_any_case():
    assert compose({"dataset": "FB15K237", "model": "RotatE"}) == compose({"dataset": "fb15k-237", "model": "rotate"})


@pytest.mark.parametrize(
    "recipe", [pytest.param(name, marks=[pytest.mark.slow] * (name != "fast")) for name in options("recipe")]
)
def test_every_shipped_combination_is_valid(recipe):
    graph = random_graph(0)
    samples = {
        "link_prediction": graph,
        "clustering": graph,
        "confidence": replace(
            graph,
            splits=(splits := graph.splits | {"soft": graph.splits["test"]}),
            values={split: np.ones(len(rows)) for split, rows in splits.items()},
        ),
        "alignment": load_data(compose_dataset({"dataset": write_openea(Path("pair"), planted_pair(20))})),
    }
    for dataset in options("dataset"):
        for model in models_for(task := compose_dataset({"dataset": dataset}).task):
            config = prepare(compose({"dataset": dataset, "model": model, "recipe": recipe}), {}, samples[task]).config
            assert (config.dataset.name, config.model.name, config.recipe) == (dataset, model, recipe)
            assert "auto" not in config.train.model_dump().values()


def test_every_recipe_file_can_be_reached():
    for file in Path(kgx.conf.__file__).parent.glob("recipe/*/**/*.yaml"):
        models, datasets = models_for(file.parent.name), options("dataset")
        assert file.stem in {"default", *models, *datasets, *map("-".join, product(models, datasets))}
        assert file.parent.parent.name in options("recipe") and models


def test_the_paper_recipe_is_the_published_one_and_overrides_win():
    config = compose({"dataset": "wn18rr", "model": "rotate", "recipe": "paper", "train.margin": 7})
    train = config.train
    assert (config.model.dim, train.batch_size, train.negatives, train.max_steps) == (500, 512, 1024, 80_000)
    assert (train.lr, train.temperature, train.optimizer, train.margin) == (5e-5, 0.5, "torch.optim.Adam", 7)


@pytest.mark.parametrize(("model", "dataset"), list(product(models_for("link_prediction"), ["wn18rr", "fb15k"])))
def test_the_plain_recipe_has_no_extras(model, dataset):
    config = compose({"dataset": dataset, "model": model, "recipe": "plain"})
    train = config.train
    assert (train.loss, train.optimizer, train.schedule) == ("self_adversarial", "adam", "constant")
    extras = (
        train.shared_negatives,
        train.backward_negatives,
        train.self_negatives,
        train.frequency_weights,
        train.penalty,
    )
    assert not any(extras) and config.model.reciprocal == (
        config.model.name == "conve"
    )  # which builds only tail queries


@pytest.mark.parametrize("name", ["数据 (1)", "a,b", "lr=0.1", "[x]", "it's ${home}", "1.10"])
def test_paths_work_as_typed(cli, name):
    write_folder(Path(name))
    assert cli("train", f"dataset={name}", f"out=runs/{name}", "train.epochs=1").status == 0
    assert yaml.safe_load(Path("runs", name, "config.yaml").read_text("utf-8"))["dataset"]["name"] == name


def test_show_prints_the_resolved_config_with_interpolation(cli):
    config = yaml.safe_load(cli("train", *TINY, "train.negatives=${model.dim}", "--show").out)
    assert config["train"]["negatives"] == 16 and config["train"]["lr"] > 0 and not Path("outputs").exists()


def test_sweep_syntax():
    parsed = parse(["a=1,2", "b=range(0,6,2)", "c=[1,2]", "d=tag(log,interval(1,9))", "e=range(0.1,0.35,0.1)"])
    assert parsed == {"a": [1, 2], "b": [0, 2, 4], "c": [1, 2], "d": Interval(1, 9, log=True), "e": [0.1, 0.2, 0.3]}
    assert [key for key, value in parsed.items() if isinstance(value, Choices)] == ["a", "b", "e"]


words = st.sampled_from(["adam", "torch.optim.Adam", "hits@10", "cuda:0", "a b", "1e3", "true", "null"])
words |= st.text("ab Z09_-.,:=[]{}()$#é北\\\"'")
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@given(st.none() | st.booleans() | numbers | st.lists(numbers | words) | words)
def test_a_spelt_override_reads_back(value):
    assert parse([spell("key", value)]) == {"key": value}


def test_it_composes_inside_another_hydra_program():
    code = (
        "import hydra; from kgx.config.compose import compose\n"
        "with hydra.initialize_config_module('kgx.conf', version_base='1.3'):\n"
        "    print(compose({'model': 'transe'}).model.name, hydra.compose('sweep').launcher.name)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "transe local\n"


@pytest.mark.parametrize("words", [["--help"], ["train", "--help"], ["sweep", "-h"], ["list"], ["train", "seed=x"]])
def test_help_listing_and_mistakes_do_not_wait_for_torch(words):
    timed = subprocess.run([sys.executable, "-X", "importtime", "-m", "kgx", *words], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in timed.stderr.splitlines()}
    assert "kgx.cli" in imported and not imported & {"torch", "numba", "pandas"}


def test_in_a_grid_a_list_is_an_axis_unless_the_key_takes_one():
    cases = ("model.dim", [8, 16]), ("evaluator.hits", [[1], [1, 3]]), ("evaluator.hits", [1, 3]), ("model.dim", 8)
    assert [isinstance(as_axis(*case), Choices) for case in cases] == [True, True, False, False]
