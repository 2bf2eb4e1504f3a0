import gc
import os
import signal
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import psutil
import pytest
import torch
from hypothesis import HealthCheck, Phase, settings

import kgx
from kgx import tasks
from kgx.cli import main
from kgx.config.compose import compose, tasks_of
from kgx.config.overrides import parse
from kgx.config.tree import options
from kgx.data.family import family_graph
from kgx.data.graph import Graph
from kgx.data.sources import Sources
from kgx.runs import training
from kgx.runs.request import prepare

gc.set_threshold(100_000)  # as the command does

GPU = torch.cuda.is_available()
if not GPU:
    os.environ["TRITON_INTERPRET"] = "1"  # Triton then runs its kernels in NumPy

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # shrinking a failure can take minutes
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

TINY = ["dataset.synthetic.families=6", "model.dim=16", "train.epochs=3", "device=cpu"]
"""Settings for a run of a few milliseconds."""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch, request):
    """Every test works in an empty folder, and only slow ones see the user's data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("KGX_DATA", str(tmp_path / "kgx-data"))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*words):
        capsys.readouterr()
        return Outcome(main([str(word) for word in words]), *capsys.readouterr())

    return run


@pytest.fixture
def refused(cli):
    """Runs a command that is a user's mistake, and returns its message."""

    def run(*words):
        outcome = cli(*words)
        assert (outcome.status, outcome.out) == (2, "")
        assert len(outcome.err[outcome.err.index("kgx: ") :].splitlines()) <= 2
        return outcome.err

    return run


def heed_signals():
    """Tests started in the background or under nohup would pass on that these are ignored."""
    for stop in signal.SIGINT, signal.SIGHUP:
        signal.signal(stop, signal.SIG_DFL)


@pytest.fixture
def spawn():
    """Starts the command line as a real process, in a process group of its own."""
    started = []

    def start(*words):
        command = [sys.executable, "-m", "kgx", *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, **pipes, start_new_session=True, preexec_fn=heed_signals))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def random_graph(seed, entities=23, relations=3, facts=(120, 20, 25)):
    rng = np.random.default_rng(seed)
    names = zip(("train", "valid", "test"), facts, strict=True)
    splits = {split: rng.integers([entities, relations, entities], size=(n, 3)) for split, n in names}
    return Graph([f"e{n:03}" for n in range(entities)], [f"r{n}" for n in range(relations)], splits)


def models_for(task):
    return [name for name in options("model") if task in tasks_of(name)]


def make_task(graph=None, on="cpu", **overrides):
    """A task on a small graph. `train__lr` stands for `train.lr`."""
    graph = graph or family_graph(6, 0)
    values = {"model.dim": 12, "train.bfloat16": False} | {
        key.replace("__", "."): value for key, value in overrides.items()
    }
    config = prepare(compose(values), values, graph).config
    task = tasks.find(config.task)(config, graph, torch.device(on))
    task.trainer()  # draws the weights
    return task


def batch_at(batches, step=0):
    return batches.of(*batches.planned(step))


def first_loss(objective):
    return objective.of(*objective.begin(0))


def outcome(folder):
    """All that a run has found, without its timings."""
    run = kgx.load(folder)
    history = run.history.drop(columns="seconds").to_csv()
    return run.metrics | {"seconds": None}, history, (run.path / "weights.safetensors").read_bytes()


def interrupt(step, *words):
    def observer(progress):
        if progress.step == step:
            raise KeyboardInterrupt

    settings = parse([*words, "train.checkpoint_seconds=0"])
    sources = Sources()
    config = sources.compose(settings)
    data = sources.load(config.dataset)
    with pytest.raises(KeyboardInterrupt):
        training.train(prepare(config, settings, data), data, observer=observer)


def write_folder(folder, graph=None, separator="\t"):
    graph = graph or family_graph(4, 0)
    folder.mkdir(parents=True)
    for split, triples in graph.splits.items():
        rows = [(graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in triples]
        (folder / f"{split}.txt").write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
    return folder


@pytest.fixture
def on_reference_path(monkeypatch):
    """Call it to send all further work down the path that other devices take."""

    def switch():
        monkeypatch.setattr("kgx.kernels.jit.HOST", None)

    return switch
