"""Fitting the weights of `Links`, on facts that the graph it read does not hold."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from kgx.kernels.queries import Queries
from kgx.models.base import IGNORED
from kgx.models.heads.links import Links

_MOST_FACTS = 1000
_RIVALS = 40  # of a query's best candidates, so many with a link and so many without
_HOPELESS = 0.01  # an answer with a smaller share than this hardly pulls on the weights
_PENALTY = 0.1  # on the squared weights, against the loss of all the queries together


def fit_links(links: Links, score_all: Callable[[Queries], Tensor], facts: Tensor) -> None:
    """Maximise each answer's share of a softmax over it and its rivals, in which the embedding has a free scale."""
    from scipy.optimize import minimize  # a fifth of a second, which only training should pay

    parts = facts[:: -(-len(facts) // _MOST_FACTS)].split(max(16, 2**22 // links.entities))
    contests = (_contests(links, queries, score_all(queries)) for queries in map(Queries.both_sides, parts))
    scores, features, ignored = map(torch.cat, zip(*contests, strict=True))

    def loss(values: np.ndarray) -> tuple[float, list[float]]:
        weights = scores.new_tensor(values).requires_grad_()  # the first is the scale's logarithm
        shares = (weights[0].exp() * (scores + features @ weights[1:])).masked_fill(ignored, IGNORED).softmax(1)
        total = _PENALTY / len(scores) * weights.square().sum() - (shares[:, 0] + _HOPELESS).log().mean()
        return total.item(), torch.autograd.grad(total, weights)[0].tolist()

    best = minimize(loss, np.zeros(1 + features.shape[2]), method="L-BFGS-B", jac=True, options={"ftol": 1e-5}).x
    links.weights.copy_(scores.new_tensor(best[1:]))


@torch.no_grad()
def _contests(links: Links, queries: Queries, scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Of each answer and its rivals: the embedding's scores, the links' features, and which to ignore."""
    anchors, answers = queries.anchors[:, None], queries.answers[:, None]
    asked = queries.directed_relations(links.relations)
    own, linked = scores.gather(1, answers), torch.full_like(scores, IGNORED)
    scores.scatter_(1, answers, IGNORED)
    linked.scatter_(1, anchors, scores.gather(1, anchors))
    for rows, entities, kinds in links.of_anchors(queries.anchors):
        linked[rows, entities] = scores[rows, entities]
        scores[rows, entities] = IGNORED
        linked[rows[kinds == asked[rows]], entities[kinds == asked[rows]]] = IGNORED
    best = [kind.topk(min(_RIVALS, links.entities)) for kind in (linked, scores.scatter_(1, anchors, IGNORED))]
    scores = torch.cat([own, *(values for values, _ in best)], 1)
    every = torch.broadcast_tensors(anchors, asked[:, None], torch.cat([answers, *(ids for _, ids in best)], 1))
    features, ignored = links.features(*(ids.flatten() for ids in every))[0], scores == IGNORED
    return scores.masked_fill(ignored, 0), features.view(*scores.shape, -1), ignored
