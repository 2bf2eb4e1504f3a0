"""UKGE on CN15K in kgx and in OpenUKGE: an epoch, and nDCG over the whole test set.

Both train at dim 128 with Adam, on batches of 1,024 facts with 10 false heads and 10 false tails each.
"""

import time
from collections import defaultdict
from typing import Any

import torch

from kgx.config.compose import compose
from kgx.data.sources import load_data
from kgx.evaluation.confidence import ndcg_forms
from kgx.reports.formats import Table
from kgx.reports.terminal import show
from kgx.runs.request import prepare
from kgx.tasks.confidence import Confidence
from scripts.measure import alone, median_seconds

DIM, BATCH, NEGATIVES = 128, 1024, 10


def cn15k() -> tuple[Any, Any]:
    settings = {"dataset": "cn15k", "model": "ukge", "recipe": "plain", "model.dim": DIM, "model.dropout": 0}
    settings |= {"train.batch_size": BATCH, "train.negatives": NEGATIVES, "train.head_negatives": NEGATIVES}
    config = compose(settings | {"train.regularizer": "n2", "train.penalty": 0.005})
    graph = load_data(config.dataset)
    return prepare(config, settings, graph).config, graph


def ours() -> tuple[float, float]:
    task = Confidence(*cn15k(), torch.device("cpu"))
    trainer = task.trainer()

    def epoch() -> None:
        for _ in range(trainer.steps_per_epoch):
            trainer.step()

    return median_seconds(epoch), median_seconds(lambda: ndcg_forms(task.graph, "test", task.rank_tails))


def open_ukge() -> tuple[float, float]:
    from openukge.data import UKGDataModule, UKGSampler
    from openukge.evaluation import mean_ndcg
    from openukge.loss import UKGELoss
    from openukge.models import UKGE

    graph = cn15k()[1]
    rows = {
        split: [(*triple, value) for triple, value in zip(triples.tolist(), graph.values[split].tolist(), strict=True)]
        for split, triples in graph.splits.items()
    }
    answers: Any = defaultdict(lambda: defaultdict(dict))
    for head, relation, tail, value in rows["test"]:
        answers[head][relation][tail] = value
    data: Any = dict.fromkeys(("soft_logic", "test_neg", "hr_map", "hr_map_val", "ratio_psl"))
    data |= {"train": rows["train"], "val": rows["valid"], "test": rows["test"], "all_true": set(rows["train"])}
    data |= {"num_ent": len(graph.entities), "num_rel": len(graph.relations)}
    batches = UKGDataModule(UKGSampler(data, NEGATIVES, 0.7, 1), BATCH, num_workers=0).train_dataloader()
    model, loss = UKGE(len(graph.entities), len(graph.relations), DIM), UKGELoss()
    optimizer = torch.optim.Adam(model.parameters())
    started = time.perf_counter()
    for batch in batches:
        optimizer.zero_grad()
        facts = batch["positive_sample"]
        error = loss(model(facts), model(batch["negative_sample"]), batch["probabilities"])
        (error + model.regularization(facts)).backward()
        optimizer.step()
    trained = time.perf_counter()
    with torch.no_grad():
        mean_ndcg(answers, model, "cpu")
    return trained - started, time.perf_counter() - trained


def main() -> None:
    times = zip(("epoch", "nDCG"), alone(ours).value, alone(open_ukge).value, strict=True)
    rows = [{"work": work, "kgx, s": a, "OpenUKGE, s": b, "ratio": round(b / a)} for work, a, b in times]
    show(Table(rows, {"kgx, s", "OpenUKGE, s"}))


if __name__ == "__main__":
    main()
