"""kgx beside PyKEEN and TorchKGE on WN18RR. Each peer is given the best of several batch sizes."""

import argparse
from importlib.util import find_spec

from kgx.reports.formats import Row, Table
from kgx.reports.terminal import say, show
from scripts.contenders import Kgx, PyKeen, TorchKge, seconds
from scripts.measure import Measured, alone

MODELS = "transe", "rotate", "complex"
PEERS = {"PyKEEN": (PyKeen, MODELS), "TorchKGE": (TorchKge, ("transe", "complex"))}
CHUNKS = {"step_seconds": (512, 128, 32), "query_seconds": (1, 4, 16)}


def best(tool: type, model: str, work: str, chunks: tuple[int, ...]) -> tuple[Measured, int]:
    runs = [(alone(seconds, tool, model, work, chunk), chunk) for chunk in chunks]
    say(f"{tool.__name__} {model} {work}: " + ", ".join(f"{run.value:.3g} at {chunk}" for run, chunk in runs))
    return min(runs)


def compare(model: str, work: str) -> list[Row]:
    ours, _ = best(Kgx, model, work, (0,))
    results: dict[str, tuple[Measured, int | None]] = {"kgx": (ours, None)}
    for name, (tool, models) in PEERS.items():
        if model in models and find_spec(name.lower()):
            results[name] = best(tool, model, work, CHUNKS[work])
    return [
        {"model": model, "tool": name, "at a time": chunk}
        | (
            {"ms a step": round(1000 * run.value, 1)}
            if work == "step_seconds"
            else {"queries a second": round(1 / run.value, 1)}
        )
        | {"times slower": round(run.value / ours.value), "peak GB": round(run.peak_gb, 2)}
        for name, (run, chunk) in results.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    models = parser.parse_args().models
    for name in PEERS:
        if not find_spec(name.lower()):
            say(f"{name} is not installed, and is not run.")
    notes = {
        "step_seconds": "Batch 512, 256 negatives each, dim 500, Adam.",
        "query_seconds": "Filtered ranking, dim 500.",
    }
    for work, note in notes.items():
        show(Table([row for model in models for row in compare(model, work)], note=note))


if __name__ == "__main__":
    main()
