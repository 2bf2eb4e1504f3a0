import csv
import json
import os
import shlex
import signal
import statistics
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import torch
from conftest import TINY, is_gone, wait_for, write_folder

import kgx
from kgx.config.sweep import LocalLauncher
from kgx.sweeps.launchers.local import places, trials_a_gpu

# Long enough to be killed in, and with checkpoints to continue from.
SLOW = [*TINY, "train.epochs=300", "train.patience=null", "train.checkpoint_seconds=0.05"]


def rows(file):
    return list(csv.DictReader(Path(file).read_text("utf-8").splitlines()))


def finished_at(folder):
    return {file.parent.name: file.stat().st_mtime_ns for file in Path(folder).glob("*/metrics.json")}


def has_checkpoint(folder):
    return any(Path(folder).glob("*/checkpoint.safetensors"))


def test_a_grid_is_ranked_on_validation_and_its_winner_can_be_rerun(cli):
    result = cli("sweep", *TINY, "model.dim=8,16", "train.margin=3,6", "train.temperature=0.5,1", "out=grid")
    table = rows("grid/results.csv")
    assert result.status == 0 and result.err.count("] finished") == 8
    assert len({(row["model.dim"], row["train.margin"], row["train.temperature"]) for row in table}) == 8
    scores = [float(row["valid_mrr"]) for row in table]
    assert scores == sorted(scores, reverse=True) and [row["best"] for row in table] == ["True"] + ["False"] * 7
    for row in table:
        assert kgx.load(Path("grid", row["run"])).test["mrr"] == float(row["test_mrr"])
        for text in result.out, Path("grid/results.md").read_text("utf-8"), Path("grid/results.tex").read_text("utf-8"):
            assert f"{float(row['test_mrr']):.4f}" in text

    rerun = cli(*shlex.split(result.out.splitlines()[-1])[1:], "--format=json")
    assert json.loads(rerun.out)[0]["mrr"] == scores[0]


def test_datasets_models_and_seeds_are_axes():
    folder = write_folder(Path("mine"))
    sweep = kgx.sweep(
        "train.epochs=2", dataset=["family", folder], model=["transe", "distmult"], seed=range(3), quiet=True
    )
    assert len(sweep.table) == 12 and len(sweep.summary) == len(sweep.best) == 4 and not sweep.failures
    for row in rows(sweep.path / "summary.csv"):
        scores = sweep.table.query("dataset == @row['dataset'] and model == @row['model']")["test_mrr"]
        assert (float(row["test_mrr"]), row["seeds"]) == (pytest.approx(scores.mean()), "3")
        assert float(row["test_mrr_std"]) == pytest.approx(statistics.stdev(scores))
        assert f"{scores.mean():.4f} ± {scores.std():.4f}" in (sweep.path / "summary.md").read_text("utf-8")


def test_a_wider_grid_runs_only_what_is_new(cli):
    cli("sweep", *TINY, "model.dim=8,16")
    before = finished_at("outputs/sweep-family-mtranse")
    wider = cli("sweep", *TINY, "model.dim=16,8,4,8")
    assert wider.err.count("] finished") == 1 and len(rows("outputs/sweep-family-mtranse/results.csv")) == 3
    assert len(before) == 2 and before.items() < finished_at("outputs/sweep-family-mtranse").items()
    assert "2 of 4 trials had finished" in cli("sweep", *TINY, "model.dim=8,16", "model=mtranse,transe").err


def test_a_sweep_replaces_only_its_own_tables(cli, refused):
    Path("mine").mkdir()
    Path("mine/summary.csv").write_text("precious")
    cli("sweep", *TINY, "out=grid")
    assert "kgx did not write" in refused("sweep", *TINY, "out=mine")
    assert "kgx did not write" in refused("report", "grid", "--to", "mine")
    assert "holds a sweep" in refused("train", *TINY, "out=grid")
    assert Path("mine/summary.csv").read_text() == "precious"


def test_changed_data_makes_new_trials(cli):
    folder = write_folder(Path("mine"))
    words = ["sweep", "dataset=mine", "train.epochs=1", "out=grid"]
    cli(*words)
    assert "finished" in cli(*words, "--dry-run").out
    (folder / "train.txt").write_text((folder / "train.txt").read_text() + "a\tb\tc\n")
    assert "new" in cli(*words, "--dry-run").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["model.dim=8,16,-1"], "model.dim cannot be -1"),
        (["model=mtranse,transe", "model.period=1"], "Unknown setting model.period"),
        (["train.optimizer=adam,adan"], "Did you mean adam?"),
        (["train.margin=3,0"], "train.margin"),
        (["dataset=family,./missing"], "does not exist"),
        (["seed=range(100000000000)"], "the limit is 100,000"),
        (["seed=range(0)"], "no values"),
        (["train.lr=interval(0.1,1)"], "needs search=tpe"),
        (["search=tpe"], "nothing to vary"),
        (["search=tpe", "train.lr=interval(0,1)"], "train.lr cannot be 0"),
        (["launcher=slrum"], "Did you mean slurm?"),
        (["launcher.worker=2"], "Did you mean launcher.workers?"),
        (["launcher.workers=9999"], "oversubscribe"),
        (["grid=mirror"], "Did you mean mirror-paper?"),
        (["grid=missing.yaml"], "Cannot read the grid"),
    ],
)
def test_every_trial_is_validated_before_the_first_starts(refused, words, message):
    if "search=tpe" in words:
        pytest.importorskip("optuna")
    assert message in refused("sweep", "device=cpu", *words)
    assert not Path("outputs").exists()


def test_a_dry_run_lists_a_named_grid_and_writes_nothing(cli):
    listed = json.loads(cli("sweep", "grid=mirror-paper", "--dry-run", "--format=json").out)
    keys = "model.dim", "train.batch_size", "train.temperature", "train.margin"
    assert len({row["run"] for row in listed}) == 36 and not Path("outputs").exists()
    assert [sorted({row[key] for row in listed}) for key in keys] == [
        [500, 800, 1000],
        [256, 512],
        [0.5, 1],
        [18, 24, 30],
    ]
    assert "27 valid trials" in cli("sweep", "grid=ubetae-paper", "--dry-run").err


def test_a_grid_can_be_the_users_file_and_the_command_line_overrides_it(cli):
    Path("mine.yaml").write_text("model: [transe, rotate]\ntrain:\n  lr: [1e-3, 1e-2]\nseed: [0, 1, 2]\n")
    listed = json.loads(cli("sweep", "grid=mine.yaml", "seed=7", "--dry-run", "--format=json").out)
    assert [(row["model"], row["train.lr"]) for row in listed] == [
        (m, lr) for m in ("transe", "rotate") for lr in (0.001, 0.01)
    ]


def test_trials_that_diverge_raise_or_run_out_of_memory_become_rows(cli):
    words = ["sweep", *TINY, "train.lr=0.01,1e30", "model.dim=8,1000000000000", "seed=0,1", "out=grid"]
    blocked = json.loads(cli(*words, "--dry-run", "--format=json").out)[1]["run"]
    Path("grid", blocked, "run.log").mkdir(parents=True)  # makes that trial raise
    result, table = cli(*words), rows("grid/results.csv")
    reasons = sorted(row["reason"][:13] for row in table)
    assert result.status == 1 and "7 of 8 trials failed" in result.err
    assert reasons == ["", "IsADirectoryE", *["This run need"] * 4, *["Training dive"] * 2]
    assert [row["status"] for row in table] == ["finished"] + ["failed"] * 7 and table[0]["best"] == "True"
    assert sorted(kgx.report("grid")["reason"].fillna("").str[:13]) == reasons


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    sweep = kgx.sweep(*SLOW, "seed=0,1,2,3", out=tmp_path_factory.mktemp("unbroken"), quiet=True)
    return (sweep.path / "results.csv").read_text("utf-8")


def start_training(spawn):
    process = spawn("sweep", *SLOW, "seed=0,1,2,3", "out=grid")
    wait_for(lambda: has_checkpoint("grid"))
    return process, psutil.Process(process.pid).children(recursive=True)


def test_a_killed_trial_is_a_row_and_the_same_command_completes_it(cli, spawn, unbroken):
    process, workers = start_training(spawn)
    workers[0].kill()
    process.communicate()
    failed = [row for row in rows("grid/results.csv") if row["status"] != "finished"]
    assert process.returncode == 1 and len(failed) == 1 and "SIGKILL" in failed[0]["reason"]
    assert cli("sweep", *SLOW, "seed=0,1,2,3", "out=grid").status == 0
    assert Path("grid/results.csv").read_text("utf-8") == unbroken and not any(Path("grid").glob("*/failure.txt"))


@pytest.mark.parametrize(
    "stop",
    [signal.SIGINT, pytest.param(signal.SIGHUP, marks=pytest.mark.slow), signal.SIGKILL],
    ids=lambda stop: stop.name,
)
def test_a_stopped_sweep_leaves_no_process_and_continues_to_the_same_table(cli, spawn, unbroken, stop):
    process, workers = start_training(spawn)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)  # Ctrl-C goes to the whole group
    errors = process.communicate()[1]
    assert workers and process.returncode == (-9 if stop == signal.SIGKILL else 130) and "Traceback" not in errors
    wait_for(lambda: all(map(is_gone, workers)), seconds=10)
    assert len(finished_at("grid")) < 4 == len(kgx.report("grid"))
    assert cli("sweep", *SLOW, "seed=0,1,2,3", "out=grid").status == 0
    assert Path("grid/results.csv").read_text("utf-8") == unbroken
    assert any("Continuing from step" in log.read_text() for log in Path("grid").glob("*/run.log"))


def test_two_commands_on_one_folder_train_each_trial_once(spawn, unbroken):
    processes = [spawn("sweep", *SLOW, "seed=0,1,2,3", "out=grid") for _ in range(2)]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0] and outputs[0] == outputs[1]
    assert Path("grid/results.csv").read_text("utf-8") == unbroken
    assert [log.read_text().count("Training mtranse") for log in Path("grid").glob("*/run.log")] == [1] * 4


def test_workers_are_warm_and_split_the_cores(spawn):
    process, seen = spawn("sweep", *TINY, "seed=range(20)", "out=grid"), set()
    parent = psutil.Process(process.pid)

    def is_nearly_done():
        for child in parent.children():  # among which are programs that imports start for a moment
            with suppress(psutil.Error):
                seen.update([child.pid] * ("kgx.sweeps.launchers.worker" in child.cmdline()))
        return len(finished_at("grid")) >= 19

    wait_for(is_nearly_done)
    process.communicate()
    threads = {kgx.load(Path("grid", name)).metrics["hardware"]["threads"] for name in finished_at("grid")}
    assert len(threads) == 1 and 0 < len(seen) * threads.pop() <= torch.get_num_threads()


@pytest.mark.parametrize(
    ("device", "settings", "threads", "expected"),
    [
        ("cpu", {}, None, ["cpu"] * 6),
        ("cpu", {}, 4, ["cpu"]),
        ("cpu", {"workers": 2}, None, ["cpu"] * 2),
        ("cuda", {}, None, ["cuda:0", "cuda:1", "cuda:2"]),
        ("cuda", {"per_gpu": 2}, None, ["cuda:0", "cuda:1", "cuda:2"] * 2),
        ("cuda:1", {"per_gpu": 2}, None, ["cuda:1"] * 2),
    ],
)
def test_where_workers_go_with_three_gpus_and_six_cores(device, settings, threads, expected):
    config = LocalLauncher(**{"name": "local", "workers": "auto", "per_gpu": 1} | settings)
    assert places(config, torch.device(device), gpus=3, cores=6, threads=threads) == expected


def test_slurm_jobs_through_submitits_local_executor(cli):
    pytest.importorskip("submitit")
    words = ["launcher=slurm", "launcher.cluster=local", "launcher.cpus=1"]
    assert cli("sweep", *TINY, "train.lr=0.01,1e30", *words, "out=grid").status == 1
    assert [(row["status"], row["reason"][:17]) for row in rows("grid/results.csv")] == [
        ("finished", ""),
        ("failed", "Training diverged"),
    ]


def test_a_terminal_gets_a_live_table(spawn, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    shown = spawn("sweep", *SLOW, "train.epochs=1000", "seed=0,1", "out=grid").communicate()[1]
    assert all(word in shown for word in ("seed=1", "state", "device", "cpu", "best valid", "running", "0:00:0"))
    assert "] finished" not in shown


def test_small_trials_share_a_card_as_far_as_its_memory_and_the_cores_allow():
    assert [trials_a_gpu(need, free=24e9, cores=16) for need in (1e8, 4e9, 20e9)] == [4, 2, 1]
    assert trials_a_gpu(1e8, free=24e9, cores=3) == 3
    config = LocalLauncher(name="local", workers="auto", per_gpu="auto")
    assert places(config, torch.device("cuda"), gpus=2, cores=16, threads=None, fit=2) == ["cuda:0", "cuda:1"] * 2
