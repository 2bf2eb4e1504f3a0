"""A file of ten million facts about a million entities, and `kgx predict` on FB15K: each a whole command."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

import kgx
from kgx.config.compose import compose_dataset
from kgx.data.sources import load_data
from kgx.reports.formats import Table
from kgx.reports.terminal import show
from scripts.generated import write_rows
from scripts.measure import alone, command

FACTS, ENTITIES, RELATIONS = 10_000_000, 1_000_000, 100


def write_large(file: Path) -> None:
    rng = np.random.default_rng(0)
    with file.open("w") as text:
        for _ in range(100):
            block = (rng.random((FACTS // 100, 3)) ** [1, 2, 2] * [ENTITIES, RELATIONS, ENTITIES]).astype(int)
            text.write("".join(f"entity/{h}\trelation/{r}\tentity/{t}\n" for h, r, t in block.tolist()))


def load_seconds(file: Path) -> float:
    started = time.perf_counter()
    load_data(compose_dataset({"dataset": file}))
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, measured = Path(name), {}
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        write_large(file := folder / "facts.tsv")
        for work in "load", "load again":
            measured[work] = tuple(alone(load_seconds, file))
        words = f"dataset={file}", "model.dim=128", "train.max_steps=500", "dataset.holdout=0.0003"
        measured["train 500 steps at dim 128, validate and test"] = command("train", *words, f"out={folder}/large")

        command(
            "train",
            "dataset=fb15k",
            "model=complex",
            "train.max_steps=20",
            "model.dim=256",
            f"out={folder}/run",
            "--quiet",
        )
        graph = kgx.load(folder / "run").graph
        queries = [(graph.entities[h], graph.relations[r], "?") for h, r, _ in graph.splits["test"][:10_000]]
        for count in 1, 10_000:
            asked = write_rows(folder / "queries.tsv", queries[:count])
            measured[f"predict {count:,} on FB15K"] = command(
                "predict", f"{folder}/run", "--queries", str(asked), "--format", "json"
            )
    rows = [{"work": work, "seconds": seconds, "peak GB": round(peak, 2)} for work, (seconds, peak) in measured.items()]
    show(Table(rows, {"seconds"}))


if __name__ == "__main__":
    main()
