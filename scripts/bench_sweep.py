"""What a sweep costs beyond its training, how fast it validates, and what halving saves."""

import argparse
import tempfile

import pandas as pd
import torch

import kgx
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import say, show
from scripts.measure import command_seconds

HALVING_GRID = [
    "dataset=wn18rr",
    "model.dim=64,128,256",
    "train.margin=3,5,8",
    "train.temperature=0.5,1",
]


def overhead(folder: str) -> list[Row]:
    command_seconds(
        "train", "--quiet", "dataset=umls", "train.epochs=1", f"out={folder}/warm"
    )  # fills the kernel cache
    wall = command_seconds(
        "sweep", "--quiet", "dataset=umls", "train.epochs=2", "seed=range(100)", f"out={folder}/many"
    )
    runs = [kgx.load(f"{folder}/many/{name}").metrics for name in pd.read_csv(f"{folder}/many/results.csv")["run"]]
    workers = torch.get_num_threads() // runs[0]["hardware"]["threads"]
    spare = (workers * wall - sum(run["seconds"]["train"] for run in runs)) / len(runs)
    grid = "model.dim=range(10,110,10)", "train.margin=range(1,11)", "seed=range(10)"
    checking = command_seconds("sweep", "--dry-run", "dataset=umls", *grid, f"out={folder}/dry")
    return [
        {"what": f"100 trials on umls, {workers} workers, whole command", "seconds": round(wall, 2)},
        {"what": "a worker's time a trial, less optimisation", "seconds": round(spare, 3)},
        {"what": "validating and listing 1,000 trials, whole command", "seconds": round(checking, 2)},
    ]


def halving(folder: str, grid: list[str]) -> list[Row]:
    rows: list[Row] = []
    for search in "grid", "halving":
        seconds = command_seconds("sweep", "--quiet", *grid, f"search={search}", f"out={folder}/{search}")
        table = pd.read_csv(f"{folder}/{search}/results.csv")
        winner = table.iloc[0]
        say(table[[*(key for key in table.columns if "." in key), "valid_mrr"]].to_string(index=False))
        found = {key: float(winner[key]) for key in table.columns if "." in key and key != "train.max_steps"}
        share = round(seconds / (rows[0]["seconds"] if rows else seconds), 2)
        rows.append(
            {
                "search": search,
                "seconds": round(seconds),
                "share": share,
                **found,
                "valid_mrr": float(winner["valid_mrr"]),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grid", nargs="*", default=HALVING_GRID, help="the grid on which halving is tried")
    grid = parser.parse_args().grid
    with tempfile.TemporaryDirectory() as folder:
        show(Table(overhead(folder)))
        show(Table(halving(folder, grid), {"valid_mrr"}, note=" ".join(grid)))


if __name__ == "__main__":
    main()
