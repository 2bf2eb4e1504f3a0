"""What an embedding exports: its vectors by name, and whatever else the model knows of each."""

import torch

from kgx.data.graph import Graph
from kgx.models.base import Model
from kgx.models.transg import TransG
from kgx.tasks.base import Row, Vectors


@torch.no_grad()
def vectors_of(model: Model, graph: Graph) -> dict[str, Vectors | list[Row]]:
    parts: dict[str, Vectors | list[Row]] = {"entities": Vectors(graph.entities, model.positions().numpy(force=True))}
    relations = model.relation_rows().view(-1, len(graph.relations), model.relations.weight.numel() // model.directions)
    for stem, rows in zip(("relations", "inverse_relations"), relations, strict=False):
        parts[stem] = Vectors(graph.relations, rows.numpy(force=True))
    if isinstance(model, TransG):
        shares = model.log_shares(torch.arange(len(graph.relations), device=relations.device)).exp().tolist()
        parts["components"] = [
            {"relation": name, "component": n + 1, "weight": weight}
            for name, weights, count in zip(graph.relations, shares, model.counts.tolist(), strict=False)
            for n, weight in enumerate(weights[:count])
        ]
    for kind, variances in model.uncertainties().items():
        pairs = zip(getattr(graph, kind), variances.tolist(), strict=False)  # inverse relations come last
        parts[f"{kind}_uncertainty"] = [{"name": name, "variance": variance} for name, variance in pairs]
    return parts
