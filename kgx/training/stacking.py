"""Fitting the stacked head, on facts that the model under it has never seen."""

import torch
from torch import Tensor

from kgx.kernels.chunks import in_parts
from kgx.kernels.known import KnownAnswers
from kgx.kernels.queries import Queries
from kgx.models.base import IGNORED, Model
from kgx.models.heads.stacked import StackedHead

_CONTENDERS = 300  # a query's best tails, among which the head learns to keep the order
_RIVALS = 30  # of those, for each fact
_ORDER_WEIGHT = 0.03
_SHARPNESS = 4.0  # of the softmax over a fact and its rivals
_PENALTY = 0.1  # on the squared weights, against the errors of all the facts together


def fit_head(
    head: StackedHead, model: Model, facts: Tensor, confidences: Tensor, false: Tensor, known: KnownAnswers
) -> None:
    """Minimise the squared error of the facts and the false triples.

    False triples are about well-known entities, so that error alone would teach the head to distrust those, and spoil
    the order of a query's tails. A ranking loss against the model's own best tails holds that back.
    """
    with torch.no_grad():
        scores = in_parts(model.score_triples, torch.cat([facts, false]))
        head.start(scores, confidences.mean().item() / 2)
        head.log_scale.fill_(-scores.std(correction=0).clamp(min=1e-6).log())
        labelled = head.features(scores, torch.cat([facts, false]))
        contests, ignored, is_contested = _contests(model, facts, known)
        rivals = head.features(in_parts(model.score_triples, contests.view(-1, 3)), contests.view(-1, 3))
    stakes = confidences[is_contested] / len(facts)
    weights = [head.first.requires_grad_(), head.second.requires_grad_()]
    optimizer = torch.optim.LBFGS(weights, max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        true, untrue = head.of_features(labelled).sigmoid().split([len(facts), len(false)])
        error = ((true - confidences).square().mean() + untrue.square().sum() / max(1, len(false))) / 2
        order = (_SHARPNESS * head.of_features(rivals).view_as(ignored)).masked_fill(ignored, IGNORED).log_softmax(1)
        penalty = _PENALTY / len(facts) * sum(weight.square().sum() for weight in weights)
        total = 10 * (error - _ORDER_WEIGHT * stakes @ order[:, 0] + penalty)
        total.backward()
        return total.detach()

    optimizer.step(loss)
    optimizer.zero_grad()
    head.requires_grad_(False)


def _contests(model: Model, facts: Tensor, known: KnownAnswers) -> tuple[Tensor, Tensor, Tensor]:
    """Triples [n, 1 + rivals, 3] for the facts whose tail is a contender, which of them to ignore, and those facts."""
    count, chunk = min(_CONTENDERS, known.entities), max(1, 2**23 // known.entities)
    best = torch.cat([model.score_all(Queries.of(part, len(part))).topk(count).indices for part in facts.split(chunk)])
    is_contested = (best == facts[:, 2:]).any(1)
    facts, stride = facts[is_contested], max(1, count // _RIVALS)
    places = torch.arange(len(facts), device=facts.device)[:, None] % stride
    tails = best[is_contested].gather(1, places + stride * torch.arange(count // stride, device=facts.device))
    ignored = known.contains(known.spans(Queries.of(facts, len(facts))), tails)
    contests = facts[:, None].repeat(1, 1 + tails.shape[1], 1)
    contests[:, 1:, 2] = tails
    return contests, torch.cat([torch.zeros_like(ignored[:, :1]), ignored], 1), is_contested
