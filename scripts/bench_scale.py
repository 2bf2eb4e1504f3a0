"""Start-up, and how a step's time grows with the number of entities."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from kgx.data.graph import Graph
from kgx.reports.formats import Table
from kgx.reports.terminal import show
from kgx.runs.folder import PROGRESS
from scripts.contenders import Kgx
from scripts.measure import KGX, alone, command_seconds, median_seconds

ENTITIES, FACTS = 40_943, 86_835  # WN18RR's


def first_step_seconds() -> float:
    """From the command's start until the run writes its progress file, just before its first step."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with subprocess.Popen([*KGX, "train", "--quiet", "dataset=umls", f"out={folder}"]) as process:
            while not Path(folder, PROGRESS).exists():
                if process.poll() is not None:
                    raise RuntimeError("kgx train ended before its first step")
                time.sleep(0.005)
            process.kill()
            return time.perf_counter() - started


def random_graph(times: int) -> Graph:
    rng, entities = np.random.default_rng(0), times * ENTITIES
    sizes = {"train": times * FACTS, "valid": 1, "test": 1}
    splits = {split: rng.integers([entities, 11, entities], size=(size, 3)) for split, size in sizes.items()}
    return Graph(list(map(str, range(entities))), list(map(str, range(11))), splits)


def step_seconds(model: str) -> list[float]:
    """At both sizes, taking turns so that both meet the same load on the machine."""
    steps = [Kgx(model, random_graph(times)).task.trainer().step for times in (1, 10)]
    rounds = [[median_seconds(step, 0.5) for step in steps] for _ in range(5)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    first_step_seconds()  # fills the kernel cache
    starts = {
        "kgx --help": statistics.median(command_seconds("--help") for _ in range(5)),
        "kgx train dataset=umls, to its first step": statistics.median(first_step_seconds() for _ in range(3)),
    }
    show(Table([{"command": name, "seconds": round(value, 2)} for name, value in starts.items()]))
    rows = []
    for model in "transe", "rotate", "complex":
        small, large = alone(step_seconds, model).value
        times = {f"ms at {ENTITIES:,}": round(1000 * small, 1), f"ms at {10 * ENTITIES:,}": round(1000 * large, 1)}
        rows.append({"model": model, **times, "ratio": round(large / small, 2)})
    show(Table(rows, note="A step on random graphs, by number of entities. The larger touches 2.9 times as many rows."))


if __name__ == "__main__":
    main()
