"""Papers' tables: the shipped ones, and a user's own from start to end."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from conftest import write_folder
from hypothesis import given
from hypothesis import strategies as st

import kgx
from kgx.config.compose import compose
from kgx.config.tables import read_table
from kgx.config.tree import options
from kgx.data.sources import Sources
from kgx.reports.comparison import recorded, verdict
from kgx.runs.teachers import teachers_to_train
from scripts import record

TABLE = """# A table of one's own.
settings: {dataset.synthetic.families: 6, model.dim: 16}
datasets:
  family: [mrr, mr]
rows:
  Mirror_1 & co:
    settings: {model: mtranse}
    published:
      family: {source: A & B 2020, mrr: 0.001, mr: 1.0}
  TransE:
    settings: {model: transe}
  Elsewhere:
    published:
      family: {source: C 2021, mrr: 0.5}
curves:
  train.margin: [3, 6]
plots_distances: true
"""
QUICK = "train.epochs=3", "device=cpu", "launcher.workers=1"


@pytest.fixture
def own_table(monkeypatch):
    Path("conf/table").mkdir(parents=True)
    Path("conf/table/mine.yaml").write_text(TABLE)
    monkeypatch.setenv("KGX_CONF", str(Path("conf").absolute()))


@pytest.mark.parametrize("name", options("table"))
@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_every_line_of_a_shipped_table_is_a_valid_run_with_those_metrics(name, recipe):
    table = read_table(name)
    assert all(entry.published.keys() <= table.datasets.keys() for entry in table.rows.values())
    for line in table.lines():
        assert line.published is None or set(line.published.model_extra) <= set(line.metrics)
        assert line.settings is None or set(line.metrics) <= set(
            compose(line.settings | {"recipe": recipe}).evaluator.metrics
        )


def test_a_table_runs_resumes_and_keeps_published_apart_from_measured(own_table, cli):
    outcome = cli("reproduce", "mine", *QUICK, "seed=0,1", "model.spread=1.1,1.3", "out=there")
    assert outcome.status == 0 and outcome.err.startswith("14 run(s) to do. Expected time: about 1 min.")
    cells = pd.read_csv("there/mine.csv").set_index(["model", "metric"])
    trials = pd.read_csv("there/runs/summary.csv").query("model == 'mtranse' and `train.margin` == 8")
    mirror = cells.loc["Mirror_1 & co"]
    assert mirror.measured["MRR"] == pytest.approx(trials.test_mrr[trials.valid_mrr.idxmax()]) and len(trials) == 2
    assert list(mirror.status) == ["better", "short"] and list(mirror.published) == [0.001, 1.0]
    assert list(mirror.seeds) == [2, 2] and mirror.parameters["MR"] > 0 and mirror.hardware["MR"].startswith("cpu")
    assert cells.loc["TransE", ["published", "source", "status"]].isna().all(axis=None)
    assert cells.loc["Elsewhere"].status.to_dict() == {"MRR": "not run"}
    assert r"Mirror\_1 \& co" in Path("there/mine.tex").read_text()
    assert "| published | measured |" in Path("there/mine.md").read_text() and "ties get their mean rank" in outcome.out
    assert sorted(path.name for path in Path("there").glob("*.svg")) == ["mine-distances.svg", "mine-train.margin.svg"]

    shutil.rmtree(next(Path("there/runs").glob("family-transe-*")))
    again = cli("reproduce", "mine", *QUICK, "seed=0,1", "model.spread=1.1,1.3", "out=there")
    assert again.err.startswith("1 run(s) to do")
    assert list(pd.read_csv("there/mine.csv").measured.dropna()) == list(cells.measured.dropna())


def test_dataset_and_model_choose_lines_or_add_them():
    folder = write_folder(Path("own"))
    table = kgx.reproduce(
        "MTransE-WN18RR", *QUICK, "model.dim=8", dataset=folder, model=["transe", "simple"], quiet=True
    ).table
    measured = table.dropna(subset="measured")
    assert set(measured.model) == {"TransE", "simple"} and measured.published.isna().all()
    assert set(table[table.dataset == "wn18rr"].status) == {"not run"}


def test_a_dataset_that_is_not_to_be_had_is_marked_not_run(own_table, cli):
    Path("conf/table/mine.yaml").write_text(TABLE.replace("  family: [mrr, mr]", "  family: [mrr]\n  ./gone: [mrr]"))
    outcome = cli("reproduce", "mine", *QUICK, "model=transe")
    assert outcome.status == 0 and "./gone is not run" in outcome.err
    cells = pd.read_csv("outputs/reproduce-mine/mine.csv").query("model == 'TransE'")
    assert list(cells.measured.notna()) == [True, False]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gausian"], "Did you mean gaussian?"),
        (["mine", "model.dimm=3"], "model.dim"),
        (["mine", "search=halving"], "takes no search="),
        (["mine", "out=."], "has a mine.md that kgx did not write"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(own_table, refused, words, message):
    Path("mine.md").write_text("notes")
    assert message in refused("reproduce", *words)
    assert not Path("outputs").exists() and Path("mine.md").read_text() == "notes"


@given(st.floats(0.01, 1000), st.floats(0.011, 0.9))
def test_a_verdict_follows_the_metrics_direction(published, share):
    above, below, near = published * (1 + share), published * (1 - share), published * (1 + share / 100)
    assert [verdict("mrr", published, value) for value in (above, below, near)] == ["better", "short", "reproduced"]
    assert [verdict("mse", published, value) for value in (above, below, None)] == ["short", "better", "not run"]


def test_the_page_of_results_is_the_one_that_the_measurements_give():
    assert (record.ROOT / "docs/results.md").read_text("utf-8") == record.page()


def test_runs_that_differ_only_in_their_pool_share_their_teachers():
    def teachers(**changes):
        settings = {"task": "confidence", "model": "ukge", "train.semi_supervised": True, "train.teachers": 3}
        return teachers_to_train(compose(settings | {f"train.{key}": value for key, value in changes.items()}))

    assert len(teachers()) == 3 and teachers(pool_keep=0.123) == teachers()
    assert not teachers(lr=0.123) & teachers() and not teachers(semi_supervised=False)


@pytest.mark.slow
def test_the_measurements_are_of_todays_recipes():
    from kgx.data.catalogue import locate

    if not locate("fb15k"):
        pytest.skip("needs the benchmarks under KGX_DATA")
    lines, sources = {line[:2]: line for line in record.lines()}, Sources()
    rows = recorded()
    assert [record.todays_run(lines[r["dataset"], r["model"]], int(r["seed"]), sources) for r in rows] == [
        r["run"] for r in rows
    ]
