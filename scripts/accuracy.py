"""`kgx train` for each result in docs/performance.md: its figures, and the whole command's time and memory."""

import argparse
import json
import tempfile

import kgx
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import say, show
from scripts.measure import command

_STRUCTURE = "model.names=false model.attributes=false"
TABLES = {
    "links": [
        *(f"dataset={name}" for name in ("fb15k", "fb15k-237", "wn18rr")),
        "dataset=fb15k model=mtranse",
        "dataset=wn18rr model=rotate",
        *(f"dataset={name} model={model}" for model in ("kg2e", "transg") for name in ("wn18", "fb15k")),
    ],
    "small": [
        f"dataset={name} model={model}"
        for name in ("codex-s", "kinships", "umls")
        for model in ("linked", "complex", "mtranse")
    ],
    "classification": [f"dataset={name} model={model}" for model in ("kg2e", "transg") for name in ("wn11", "fb13")],
    "clustering": [f"dataset=cn15k model={model}" for model in ("bctf", "map")],
    "confidence": [
        "dataset=cn15k",
        *(
            f"dataset=cn15k model={name}{semi}"
            for name in ("ukge", "transe", "rotate", "ubetae")
            for semi in ("", " train.semi_supervised=true")
        ),
    ],
    "alignment": [
        f"dataset=dbp15k-zh-en {_STRUCTURE}",
        *(f"dataset=dbp15k-{pair} model.attributes=false" for pair in ("zh-en", "fr-en")),
        *(f"dataset={name}" for name in ("en-fr-15k", "d-w-15k")),
        *(f"dataset={name} model=dgat_lp" for name in ("en-fr-15k", "dbp15k-zh-en")),
        "dataset=en-fr-15k model=dgat_lp recipe=paper",
        *(
            f"dataset=dbp15k-zh-en model=lightea {form}"
            for form in (f"{_STRUCTURE} train.iterations=0", _STRUCTURE, "")
        ),
    ],
    "open": [
        f"dataset=dbp15k-zh-en evaluator=open {_STRUCTURE}",
        *(f"dataset={name} evaluator=open" for name in ("dbp15k-zh-en", "dbp15k-fr-en", "en-fr-15k", "d-w-15k")),
    ],
}


def measure(settings: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = command("train", *settings.split(), f"out={folder}", "--quiet")
        run = kgx.load(folder)
    metric = run.config.train.metric
    figures = {f"valid_{metric}": run.valid[metric]} | {
        f"test_{name}": run.test[name] for name in run.config.evaluator.headline
    }
    row = {"settings": settings, **figures, "seconds": seconds, "peak GB": round(peak, 1)}
    say(json.dumps({key: round(value, 4) if isinstance(value, float) else value for key, value in row.items()}))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wanted", nargs="*", default=list(TABLES), help=f"{', '.join(TABLES)}, or one run's settings")
    for wanted in parser.parse_args().wanted:
        rows = [measure(settings) for settings in TABLES.get(wanted, [wanted])]
        show(Table(rows, set(rows[0]) - {"settings", "peak GB"}), "markdown")


if __name__ == "__main__":
    main()
