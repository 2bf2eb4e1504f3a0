"""kgx on one CUDA card: a step beside eager PyTorch and the memory's floor, and the times of whole runs."""

import argparse
import functools
import math
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import kgx
from kgx.data.sources import Sources
from kgx.reports.formats import Row, Table
from kgx.reports.terminal import say, show
from kgx.runs.request import prepare
from kgx.tasks.link_prediction import LinkPrediction

BATCH, NEGATIVES, DIM, MARGIN = 1024, 256, 1000, 24.0
CUDA = torch.device("cuda")
RUNS = {
    "default": ["dataset=fb15k"],
    "alignment": [f"dataset=dbp15k-zh-en model={name} model.attributes=false" for name in ("softmatch", "lightea")],
    "rotate": ["dataset=fb15k model=rotate recipe=paper"],
}
_MRR = {"default": 0.795, "rotate": 0.79}  # on validation, to which the time is shown


def seconds_of(action: Callable[[], object], repeats: int) -> float:
    for _ in range(min(5, repeats)):
        action()
    torch.cuda.synchronize()
    started = time.perf_counter()
    for _ in range(repeats):
        action()
    torch.cuda.synchronize()
    return (time.perf_counter() - started) / repeats


def task_of(model: str) -> LinkPrediction:
    settings = {"dataset": "fb15k", "model": model, "recipe": "plain", "model.dim": DIM, "train.margin": MARGIN}
    settings |= {"train.batch_size": BATCH, "train.negatives": NEGATIVES}
    config = Sources().compose(settings)
    graph: Any = Sources().load(config.dataset)
    return LinkPrediction(prepare(config, settings, graph).config, graph, CUDA)


def eager_step(task: LinkPrediction) -> Callable[[], None]:
    """The same step as one would write it in plain PyTorch, with the data on the card and fused Adam."""
    model: Any = task.model
    entities, relations = (
        table.weight.detach().clone().requires_grad_() for table in (model.entities, model.relations)
    )
    optimizer = torch.optim.Adam([entities, relations], 1e-4, fused=True)
    facts = torch.from_numpy(task.graph.splits["train"]).to(CUDA)

    def distances(query: Tensor, keys: Tensor) -> Tensor:
        gap = query[:, None] - keys
        if task.config.model.name == "rotate":
            return torch.hypot(*gap.chunk(2, -1)).sum(-1)
        return (gap - model.period * (gap.detach() / model.period).round()).abs().sum(-1)

    def step() -> None:
        head, relation, tail = facts[torch.randint(len(facts), (BATCH,), device=CUDA)].T
        ids = torch.cat([tail[:, None], torch.randint(len(entities), (BATCH, NEGATIVES), device=CUDA)], 1)
        query = model.tail_query(functional.embedding(head, entities), functional.embedding(relation, relations))
        positive, negative = (MARGIN - distances(query, functional.embedding(ids, entities))).split([1, NEGATIVES], 1)
        against = (negative.detach().softmax(1) * functional.softplus(negative)).sum(1)
        (functional.softplus(-positive[:, 0]) + against).mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


@functools.cache
def bandwidth() -> float:
    """Bytes a second, read and written, of a large copy."""
    source, target = torch.rand(1 << 28, device=CUDA), torch.empty(1 << 28, device=CUDA)
    return 2 * source.nbytes / seconds_of(lambda: target.copy_(source), 20)


def step_row(model: str) -> Row:
    task = task_of(model)
    ours, theirs = seconds_of(task.trainer().step, 300), seconds_of(eager_step(task), 20)
    table = task.model.entities.weight
    # The table is read to score and for each gradient; Adam then writes it, and reads and writes its two moments.
    floor = 8 * table.nbytes / bandwidth()
    gathered = 3 * BATCH * (NEGATIVES + 1) * table[0].nbytes  # mostly from the cache
    task.model.eval()
    return {
        "model": model,
        "kgx, ms": round(1000 * ours, 2),
        "eager, ms": round(1000 * theirs, 1),
        "ratio": round(theirs / ours, 1),
        "floor, ms": round(1000 * floor, 2),
        "rows read, TB/s": round(gathered / ours / 1e12, 1),
        "ranking the test set, s": round(seconds_of(lambda: task.evaluate("test"), 1), 2),
    }


def run_row(settings: str, mrr: float | None) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = kgx.train(*settings.split(), device="cuda", out=folder, quiet=True)
        whole, history, metric = time.perf_counter() - started, run.history, run.config.train.metric
    reached = history.seconds[history[f"valid_{metric}"] >= (mrr or math.inf)].min()
    row = {"settings": settings, "metric": metric, "valid": run.valid[metric], "test": run.test[metric]}
    times = {"to the target": reached} | run.metrics["seconds"] | {"whole": whole}
    return row | {f"{name}, s": None if math.isnan(value) else round(value, 1) for name, value in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["steps", *RUNS], help=f"of steps, {', '.join(RUNS)}")
    parts = parser.parse_args().parts
    say(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {bandwidth() / 1e12:.2f} TB/s")
    for part in parts:
        if part == "steps":
            show(Table([step_row(model) for model in ("mtranse", "rotate")]), "markdown")
        else:
            show(Table([run_row(settings, _MRR.get(part)) for settings in RUNS[part]], {"valid", "test"}), "markdown")


if __name__ == "__main__":
    main()
