"""What some models have learned, as plain data that a run stores and the report draws."""

from typing import Any

import numpy as np
import torch

from kgx.data.graph import Graph
from kgx.data.statistics import symmetry
from kgx.kernels.queries import Queries
from kgx.models.base import Model
from kgx.models.mtranse import Mirrored
from kgx.models.transg import TransG

_MOST_RELATIONS = 12  # that are drawn
_MOST_LISTED = 200
_POINTS = 300
_BINS = 24
_SYMMETRIC = 0.8  # the share of a relation's facts that hold both ways


@torch.no_grad()
def exhibits(model: Model, graph: Graph) -> dict[str, Any]:
    if isinstance(model, TransG):
        return {"components": _components(model, graph)}
    return {"phases": _phases(model, graph)} if isinstance(model, Mirrored) else {}


def _by_size(graph: Graph) -> list[int]:
    sizes = np.bincount(graph.splits["train"][:, 1])
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()


def _phases(model: Mirrored, graph: Graph) -> list[dict[str, Any]]:
    """For the largest symmetric relations and others, where their coordinates lie in the period, from −¼ to ¾."""
    shares, relations = symmetry(graph.splits["train"], len(graph.relations)), _by_size(graph)
    symmetric = [n for n in relations if shares[n] >= _SYMMETRIC][: _MOST_RELATIONS // 2]
    others = [n for n in relations if shares[n] < _SYMMETRIC][: _MOST_RELATIONS // 2]
    phases = (model.shifts().cpu().numpy() / model.period + 0.25) % 1 - 0.25
    return [
        {
            "relation": graph.relations[n],
            "symmetric": n in symmetric,
            "settled": float((np.abs(2 * phases[n] - np.round(2 * phases[n])) < 0.1).mean()),  # within a twentieth
            "histogram": np.histogram(phases[n], _BINS, (-0.25, 0.75))[0].tolist(),
        }
        for n in symmetric + others
    ]


def _components(model: TransG, graph: Graph) -> list[dict[str, Any]]:
    """Each relation's components with their likeliest facts and, for some, t − h on its two principal axes."""
    train, device, found, drawn = graph.splits["train"], model.counts.device, [], 0
    for relation in _by_size(graph)[:_MOST_LISTED]:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(train[:, 1] == relation))[: 10 * _POINTS]
        facts = torch.from_numpy(train[rows]).to(device)
        densities, seats = model.seating(Queries.of(facts, len(facts))).max(1)
        ranked = facts[order := densities.argsort(descending=True)]
        weights = model.log_shares(facts[:1, 1])[0, : model.counts[relation]].exp().tolist()
        entry: dict[str, Any] = {"relation": graph.relations[relation], "components": []}
        for n, weight in enumerate(weights):
            examples = [[graph.entities[h], graph.entities[t]] for h, _, t in ranked[seats[order] == n][:3].tolist()]
            entry["components"].append(
                {"weight": weight, "share": float((seats == n).float().mean()), "examples": examples}
            )
        if len(weights) > 1 and drawn < _MOST_RELATIONS and min(len(facts), model.entities.weight.shape[1]) > 1:
            gaps = (model.entities(facts[:_POINTS, 2]) - model.entities(facts[:_POINTS, 0])).cpu()
            axes, sizes, _ = torch.linalg.svd(gaps - gaps.mean(0), full_matrices=False)
            points = (axes * sizes)[:, :2].T.double().round(decimals=3).tolist()
            entry["points"], drawn = (
                dict(zip(("x", "y", "component"), (*points, seats[:_POINTS].tolist()), strict=True)),
                drawn + 1,
            )
        found.append(entry)
    return found
