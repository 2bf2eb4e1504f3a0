"""The Bayesian models on the small benchmarks: the mean over seeds 0 to 4, and the slowest run's time."""

import argparse
import statistics
import tempfile
import time

import kgx
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import show

PAIRS = [*(f"{model}-animals" for model in ("bctf", "btf", "map", "irm")), "bctf-kinships", "bctf-umls"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", default=PAIRS, metavar="MODEL-DATASET")
    rows: list[Row] = []
    for model, dataset in (pair.split("-", 1) for pair in parser.parse_args().pairs):
        tests, times = [], []
        for seed in range(5):
            with tempfile.TemporaryDirectory() as folder:
                started = time.perf_counter()
                tests.append(kgx.train(dataset=dataset, model=model, seed=seed, out=folder, quiet=True).test)
                times.append(time.perf_counter() - started)
        means = {f"test_{name}": statistics.fmean(test[name] for test in tests) for name in tests[0]}
        rows.append({"dataset": dataset, "model": model, **means, "seconds": max(times)})
    show(Table(rows, {"test_rmse", "test_auc_pr", "seconds"}), "markdown")


if __name__ == "__main__":
    main()
