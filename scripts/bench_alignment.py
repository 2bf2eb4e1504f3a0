"""`kgx train` on generated pairs of graphs, of a benchmark's size and of ten times that."""

import argparse
import tempfile
from pathlib import Path

import kgx
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import show
from scripts.generated import planted_pair, write_openea
from scripts.measure import command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    overrides = parser.parse_args().overrides
    rows: list[Row] = []
    for entities in 15_000, 150_000:
        with tempfile.TemporaryDirectory() as folder:
            pair = write_openea(Path(folder, "pair"), planted_pair(entities))
            seconds, peak = command("train", f"dataset={pair}", f"out={folder}/run", *overrides)
            hits = kgx.load(f"{folder}/run").test["hits@1"]
        rows.append({"entities a side": entities, "test_hits@1": hits, "seconds": seconds, "peak GB": round(peak, 2)})
    show(Table(rows, {"test_hits@1", "seconds"}))


if __name__ == "__main__":
    main()
