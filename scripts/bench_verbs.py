"""Each verb of each task, as a whole command and as a call in a warm process, on a small and a large dataset.

Training is cut to a few steps, so that its time is that of everything else: loading, evaluating and writing.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import kgx
from kgx.data.examples import write_examples
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import say, show
from scripts.measure import command_seconds

RUNS = {
    "umls": "train.max_steps=10",
    "fb15k": "train.max_steps=10",
    "{examples}/scored.csv": "train.max_steps=10",
    "cn15k": "train.max_steps=10",
    "animals": "train.max_steps=10",
    "kinships": "model=bctf train.max_steps=10",
    "{examples}/pair": "train.iterations=1",
    "dbp15k-zh-en": "train.iterations=1",
}


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(words: list[str], folder: Path) -> Row:
    run = str(folder / "run")
    times = {"train": [command_seconds("train", *words, f"out={run}", "--quiet")]}
    times["train"].append(timed(lambda: kgx.train(*words, out=folder / "again", quiet=True)))
    graph = kgx.load(run).graph
    if hasattr(graph, "sides"):
        question = {"head": graph.sides[0].entities[graph.links["test"][0, 0]]}
    else:
        head, relation, _ = graph.splits["train"][0]
        question = {"head": graph.entities[head], "relation": graph.relations[relation]}
    verbs: dict[str, tuple[list[str], Callable[[], object]]] = {
        "eval": ([], lambda: kgx.evaluate(run)),
        "predict": ([f"--{key}={name}" for key, name in question.items()], lambda: kgx.predict(run, **question)),
        "export": (["--to", str(folder / "a")], lambda: kgx.export(run, folder / "b")),
        "report": (["--to", str(folder / "c")], lambda: kgx.report(run, to=folder / "d")),
    }
    times |= {verb: [command_seconds(verb, run, *rest), timed(call)] for verb, (rest, call) in verbs.items()}
    return {verb: ", ".join(f"{seconds:.1f}" for seconds in pair) for verb, pair in times.items()}


def main() -> None:
    rows = []
    for dataset, settings in RUNS.items():
        with tempfile.TemporaryDirectory() as name:
            write_examples(examples := Path(name, "examples"))
            words = [f"dataset={dataset.format(examples=examples)}", *settings.split()]
            rows.append({"dataset": Path(dataset).name} | measure(words, Path(name)))
            say(str(rows[-1]))
    show(Table(rows, note="Seconds as a command, then as a call."), "markdown")


if __name__ == "__main__":
    main()
