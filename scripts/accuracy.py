"""`kgx train dataset=D model=M` for each tuned pair: its test results, and the whole command's time."""

import argparse
import tempfile

import kgx
from kgx.config.compose import options
from kgx.reports.formats import Table
from kgx.reports.terminal import show
from scripts.measure import command_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tuned = [name for name in options("recipe/fast") if "-" in name]
    parser.add_argument("pairs", nargs="*", default=tuned, metavar="MODEL-DATASET")
    rows = []
    for model, dataset in (pair.split("-", 1) for pair in parser.parse_args().pairs):
        with tempfile.TemporaryDirectory() as folder:
            seconds = command_seconds("train", f"dataset={dataset}", f"model={model}", f"out={folder}")
            run = kgx.load(folder)
        test = {f"test_{name}": value for name, value in run.test.items() if not name.startswith("raw_")}
        rows.append({"model": model, "dataset": dataset, "valid_mrr": run.valid["mrr"], **test, "seconds": seconds})
    show(Table(rows, set(rows[0]) - {"model", "dataset"}))


if __name__ == "__main__":
    main()
