import json
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from conftest import TINY, interrupt, outcome, wait_for, write_folder
from filelock import FileLock

import kgx
from kgx.runs.identity import defining


def snapshot(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_a_run_folder(cli):
    result = cli("train", *TINY, "train.max_steps=5", "out=run")
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert result.status == 0 and "family (synthetic)" in result.out and f"{metrics['test']['mrr']:.4f}" in result.out
    assert "Training" in result.err and "Training" not in result.out
    assert set(snapshot("run")) - {".lock", ".kgx-run"} == {
        "config.yaml", "overrides.json", "vocabulary.json", "splits.safetensors", "weights.safetensors", "history.csv",
        "run.log", "metrics.json",
    }  # fmt: skip
    assert metrics["steps"] == 5 and set(metrics["seconds"]) == {"load", "train", "eval"}
    assert {"mr", "mrr", "hits@1", "hits@3", "hits@10", "raw_mrr"} < set(metrics["valid"]) == set(metrics["test"])
    assert metrics["format_version"] == 1 and metrics["protocol"]["synthetic"] and "torch" in metrics["versions"]


@pytest.mark.parametrize(
    "extra",
    [
        [],
        ["model=protate", "train.optimizer=adam", "train.sampler=bernoulli", "train.shared_negatives=false"],
        ["model=complex", "train.optimizer=torch.optim.NAdam", "train.schedule=restart", "train.lr=0.3"],
        ["train.optimizer=torch.optim.SGD", "train.optimizer_args.momentum=0.9", "train.lr=1"],
        ["train.lr=3", "train.patience=2", "train.epochs=30"],
    ],
    ids=["default", "adam", "dense", "momentum", "stops early"],
)
def test_a_run_interrupted_at_any_step_ends_as_an_unbroken_one(cli, extra):
    words = [*TINY, "train.validate_every=1", *extra]
    steps = kgx.train(*words, out="whole", quiet=True).metrics["steps"]
    for step in sorted({1, 2, steps // 3, steps // 2, steps - 1, steps}):
        interrupt(step, *words, "out=broken")
        assert not Path("broken/metrics.json").exists()
    assert f"Continuing from step {steps}" in cli("train", *words, "out=broken").err
    assert outcome("broken") == outcome("whole")


def test_a_run_that_is_really_killed_ends_as_an_unbroken_one(spawn):
    words = [*TINY, "train.epochs=400", "train.patience=null"]
    checkpoint, rng = Path("broken/checkpoint.safetensors"), random.Random(0)
    for kill in signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM:
        before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
        process = spawn("train", *words, "train.checkpoint_seconds=0", "out=broken")  # so, mostly in mid-write
        wait_for(lambda before=before: checkpoint.exists() and checkpoint.stat().st_mtime_ns != before)
        time.sleep(rng.random() / 10)
        process.send_signal(kill)
        errors = process.communicate()[1]
        assert process.returncode == (-9 if kill == signal.SIGKILL else 130) and "Traceback" not in errors
    for folder in "broken", "whole":
        kgx.train(*words, out=folder, quiet=True)
    assert outcome("broken") == outcome("whole") and snapshot("broken").keys() == snapshot("whole").keys()
    assert Path("broken/run.log").read_text().count("Continuing from step") == 4


def test_a_finished_run_is_never_overwritten(cli, refused):
    first, before = cli("train", *TINY, "out=run"), snapshot("run")
    again = cli("train", *TINY, "out=run", "threads=1")
    assert (again.status, again.out) == (0, first.out) and "finished already" in again.err
    assert "model.dim (16 there, 8 here)" in refused("train", *TINY, "model.dim=8", "out=run")
    assert "differs in the data" in refused("train", *TINY, "dataset.synthetic.seed=1", "out=run")
    assert snapshot("run") == before


def test_an_unfinished_run_is_not_continued_with_other_settings(refused):
    interrupt(2, *TINY, "out=run")
    assert "seed (0 there, 1 here)" in refused("train", *TINY, "seed=1", "out=run")
    assert "has not finished" in refused("eval", "run")


def test_default_folders_follow_the_settings():
    first, same, other = (kgx.train(*TINY, seed=seed, quiet=True).path for seed in (0, 0, 1))
    assert first == same != other and first.parent == Path("outputs")


def test_other_files_in_the_way_are_left_alone(refused):
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text("precious")
    assert "would be overwritten" in refused("train", *TINY, "out=mine")
    assert "Cannot write to" in refused("train", *TINY, "out=mine/config.yaml")
    assert Path("mine/config.yaml").read_text() == "precious"


def test_two_commands_do_not_share_a_folder(spawn):
    Path("run").mkdir()
    with FileLock("run/.lock"):
        assert "Another command is training" in spawn("train", *TINY, "out=run").communicate()[1]


def test_a_diverged_run_fails_loudly_and_can_be_tried_again(cli):
    result = cli("train", *TINY, "train.lr=1e5", "train.checkpoint_seconds=0", "out=run")
    assert (result.status, result.out) == (1, "") and "diverged" in result.err
    assert not Path("run/metrics.json").exists()
    assert cli("train", *TINY, "out=run").status == 0


def test_a_moved_run_evaluates_without_its_dataset(cli):
    run = kgx.train(dataset=write_folder(Path("graph")), train={"epochs": 3}, out="run", quiet=True)
    shutil.rmtree("graph")
    before = snapshot(run.path.rename("moved"))
    filtered, raw = json.loads(cli("eval", "moved", "evaluator.split=valid", "--format", "json").out)
    assert (filtered["mrr"], raw["mrr"]) == (run.valid["mrr"], run.valid["raw_mrr"])
    relations = json.loads(cli("eval", "moved", "--by", "relation", "evaluator.hits=[5]", "--format=json").out)
    assert [row["relation"] for row in relations] == list(run.metrics["breakdown"]["test"]["relation"])
    assert "hits@5" in relations[0] and snapshot("moved") == before


def test_evaluation_refuses_settings_of_training(cli, refused):
    cli("train", *TINY, "out=run")
    assert "cannot change after training" in refused("eval", "run", "model.dim=3")
    assert "does not exist" in refused("eval", "nowhere")


@pytest.mark.parametrize(
    "name", ["weights.safetensors", "splits.safetensors", "vocabulary.json", "metrics.json", "config.yaml"]
)
def test_a_truncated_file_is_named(cli, refused, name):
    cli("train", *TINY, "out=run")
    Path("run", name).write_bytes(Path("run", name).read_bytes()[:200])
    assert name in refused("eval", "run")


def test_a_truncated_checkpoint_is_named(refused):
    interrupt(2, *TINY, "out=run")
    Path("run/checkpoint.safetensors").write_bytes(Path("run/checkpoint.safetensors").read_bytes()[:-9])
    assert "checkpoint.safetensors is damaged. Delete it" in refused("train", *TINY, "out=run")


def test_a_stored_config_is_plain_data(cli, refused, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    cli("train", *TINY, "out=run")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("name: family", "name: ${oc.env:SECRET}"))
    assert "${oc.env:SECRET}" in cli("eval", "run").out
    assert "hunter2" not in refused("eval", "run", "device=${dataset.name}")
    config.write_text(config.read_text().replace("name: mtranse", "name: os.path"))
    assert "Unknown model" in refused("eval", "run")


def test_a_run_of_a_later_format_is_refused(cli, refused):
    cli("train", *TINY, "out=run")
    metrics = Path("run/metrics.json")
    metrics.write_text(metrics.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "Upgrade kgx" in refused("eval", "run")


def test_the_python_api_scores_facts_by_name():
    run = kgx.train("dataset.synthetic.families=6", model={"name": "RotatE", "dim": 32}, quiet=True)
    true, false = run.score([("family0/0", "parent_of", "family0/0.1"), ("family0/0", "parent_of", "family1/0.1")])
    assert true > false and run.model.entities.weight.shape == (len(run.graph.entities), 64)
    with pytest.raises(kgx.UserError, match="The closest: parent_of"):
        run.score([("family0/0", "parent", "family0/0.1")])


def test_tensorboard_has_each_epoch_once_after_a_resume():
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    interrupt(7, *TINY, "train.tensorboard=true", "out=run")
    run = kgx.train(*TINY, "train.tensorboard=true", out="run", quiet=True)
    logged = events.EventAccumulator("run/tensorboard").Reload()
    assert [event.value for event in logged.Scalars("loss")] == pytest.approx(run.history["loss"].tolist())
    assert logged.Scalars("valid/mrr")[-1].step == run.metrics["steps"]


def test_the_example_in_the_python_docs_runs():
    text = (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")
    names = {}
    exec(text.split("```")[1].removeprefix("python"), names)
    assert len(names["sweep"].table) == 8 and Path("outputs/report/report.html").exists()


def test_a_command_that_loads_triton_ends_without_noise(spawn):
    process = spawn("train", *TINY, "train.optimizer=torch.optim.Adam", "--quiet")  # torch.optim imports it
    assert "leaked" not in process.communicate()[1] and process.returncode == 0


def test_a_run_stored_without_reverse_negatives_is_the_run_that_has_them_off():
    run = kgx.train(*TINY, quiet=True)
    stored = run.path / "config.yaml"
    before, line, after = stored.read_text().partition("  reverse_negatives: 0.0\n")
    stored.write_text(before + after)
    assert line and kgx.train(*TINY, quiet=True).metrics == run.metrics
    assert "reverse_negatives" not in str(defining(kgx.load(run.path).config))
