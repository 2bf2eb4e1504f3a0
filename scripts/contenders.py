"""The same work in kgx, PyKEEN and TorchKGE: a training step, and filtered ranking.

A step draws 256 negatives for each of 512 facts, and applies the self-adversarial loss and Adam. The peers' own norm
constraints and regularisers are off where they can be. `chunk` is how many facts a peer takes at a time.
"""

import itertools
import logging
import statistics
import time
import warnings
from typing import Any, cast

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from kgx.config.compose import compose, compose_dataset
from kgx.data.graph import Graph
from kgx.data.sources import load_data
from scripts.measure import median_seconds

BATCH, NEGATIVES, DIM, MARGIN = 512, 256, 500, 6.0
RANKED = 16  # facts that a peer ranks; kgx ranks the whole test set


def wn18rr() -> Graph:
    return cast(Graph, load_data(compose_dataset({"dataset": "wn18rr"})))


class Kgx:
    def __init__(self, model: str, graph: Graph | None = None, dim: int = DIM) -> None:
        from kgx.runs.request import prepare
        from kgx.tasks.link_prediction import LinkPrediction

        graph = graph or wn18rr()
        settings = {"model": model, "recipe": "plain", "model.dim": dim, "train.margin": MARGIN}
        settings |= {"model.norm": 2} if model == "transd" else {}  # as PyKEEN's
        settings |= {"train.batch_size": BATCH, "train.negatives": NEGATIVES}
        self.task = LinkPrediction(prepare(compose(settings), settings, graph).config, graph, torch.device("cpu"))
        self.trainer = self.task.trainer()

    def step_seconds(self, chunk: int) -> float:
        return median_seconds(self.trainer.step)

    def query_seconds(self, chunk: int) -> float:
        return median_seconds(lambda: self.task.evaluate("test"), 0) / (2 * len(self.task.graph.splits["test"]))


class PyKeen:
    def __init__(self, model: str, dim: int = DIM) -> None:
        from pykeen.losses import NSSALoss
        from pykeen.models import model_resolver
        from pykeen.triples import CoreTriplesFactory

        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        graph = wn18rr()
        self.splits = {split: torch.from_numpy(triples) for split, triples in graph.splits.items()}
        is_reciprocal = model == "conve"  # which doubles the facts. Its step takes a minute, so only one is timed.
        facts = self.splits["train"][: (1 if is_reciprocal else 4) * BATCH]
        self.facts = CoreTriplesFactory(facts, len(graph.entities), len(graph.relations), is_reciprocal)
        plain: Any = {
            "transe": {"entity_constrainer": None},
            "transh": {"scoring_fct_norm": 1},
            "transr": {"relation_dim": dim},
            "complex": {"regularizer": None},
        }
        settings = {"embedding_dim": dim, "loss": NSSALoss(MARGIN), "random_seed": 0} | plain.get(model, {})
        self.model = model_resolver.make(model, triples_factory=self.facts, **settings)

    def step_seconds(self, chunk: int) -> float:
        from pykeen.training import SLCWATrainingLoop

        loop = SLCWATrainingLoop(
            model=self.model,
            triples_factory=self.facts,
            optimizer="adam",
            negative_sampler_kwargs={"num_negs_per_pos": NEGATIVES},
            automatic_memory_optimization=False,
        )
        ends: list[float] = []
        hook = register_optimizer_step_post_hook(lambda *_: ends.append(time.perf_counter()))
        loop.train(self.facts, num_epochs=1, batch_size=BATCH, sub_batch_size=chunk, use_tqdm=False)
        hook.remove()
        return statistics.median(after - before for before, after in itertools.pairwise(ends))

    def query_seconds(self, chunk: int) -> float:
        from pykeen.evaluation import RankBasedEvaluator

        test, others = self.splits["test"][:RANKED], list(self.splits.values())
        settings = {"batch_size": chunk, "additional_filter_triples": others, "use_tqdm": False}
        return median_seconds(lambda: RankBasedEvaluator().evaluate(self.model, test, **settings), 0) / (2 * RANKED)


class TorchKge:
    def __init__(self, model: str) -> None:
        from torchkge import KnowledgeGraph, models

        warnings.simplefilter("ignore")
        graph = wn18rr()
        self.facts = torch.from_numpy(graph.splits["train"])
        ids = {
            name: {n: n for n in range(len(names))}
            for name, names in (("ent2ix", graph.entities), ("rel2ix", graph.relations))
        }

        def wrap(triples: Any, **filters: Any) -> Any:
            columns = dict(zip(("heads", "relations", "tails"), torch.from_numpy(triples).T, strict=True))
            return KnowledgeGraph(kg=columns, **ids, **filters)

        self.whole = wrap(graph.triples)
        filters = {name: getattr(self.whole, name) for name in ("dict_of_heads", "dict_of_tails", "dict_of_rels")}
        self.test = wrap(graph.splits["test"][:RANKED], **filters)
        sizes = DIM, len(graph.entities), len(graph.relations)
        self.model = models.TransEModel(*sizes, "L1") if model == "transe" else models.ComplExModel(*sizes)

    def step_seconds(self, chunk: int) -> float:
        from torchkge.sampling import UniformNegativeSampler

        from kgx.training.losses import self_adversarial  # it has none of its own

        sampler = UniformNegativeSampler(self.whole, n_neg=NEGATIVES)
        optimizer = torch.optim.Adam(self.model.parameters())

        def step() -> None:
            optimizer.zero_grad()
            for facts in self.facts[torch.randint(len(self.facts), (BATCH,))].split(chunk):
                heads, relations, tails = facts.T
                positive, negative = self.model(
                    heads, tails, relations, *sampler.corrupt_batch(heads, tails, relations)
                )
                scores = torch.cat([positive[:chunk, None], negative.view(NEGATIVES, chunk).T], 1)
                (self_adversarial(scores, MARGIN, 1.0).sum() / BATCH).backward()
            optimizer.step()

        return median_seconds(step, 0)

    @torch.no_grad()
    def query_seconds(self, chunk: int) -> float:
        from torchkge.evaluation import LinkPredictionEvaluator

        evaluator = LinkPredictionEvaluator(self.model, self.test)
        return median_seconds(lambda: evaluator.evaluate(chunk, verbose=False), 0) / (2 * RANKED)


def seconds(tool: type, model: str, work: str, chunk: int) -> float:
    return getattr(tool(model), work)(chunk)
