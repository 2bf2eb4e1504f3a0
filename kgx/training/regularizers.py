"""What may be added to the loss: penalties on a model's weights, and predicting the relation."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Generator, Tensor
from torch.nn import functional

from kgx.kernels.gradient import Candidates
from kgx.kernels.queries import Queries
from kgx.models.base import Encoded, Model, Rows
from kgx.training.batches import Batch

Regularizer = Callable[[Model, Batch, Encoded, Rows], Tensor]
"""Its last argument is the answers' rows."""

_SAMPLED_RELATIONS = 4  # for a model that must score each relation's triple by itself


class _Powers(torch.autograd.Function):
    """The weighted sum of the moduli's squares or cubes, with its slope from the same pass."""

    @staticmethod
    def forward(ctx: Any, stacked: Tensor, weights: Tensor, power: int) -> Tensor:
        squares = stacked[:, 0].square()
        for part in range(1, stacked.shape[1]):
            squares.addcmul_(stacked[:, part], stacked[:, part])
        factors = squares.sqrt().mul_(weights[:, None]) if power == 3 else weights[:, None].expand_as(squares)
        ctx.save_for_backward(stacked, factors)
        ctx.power = power
        return squares.mul_(factors).sum()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        stacked, factors = ctx.saved_tensors
        return stacked * (ctx.power * gradient * factors)[:, None], None, None


def _squares(batch: Batch, *factors: Rows | None) -> Tensor:
    return torch.stack([_Powers.apply(rows[:, None], batch.weights, 2) for rows in factors if rows is not None]).sum()


def n2(model: Model, batch: Batch, encoded: Encoded, answers: Rows) -> Tensor:
    """Half the squared norms of the rows in each fact."""
    return _squares(batch, encoded.anchors, encoded.relations, answers) / 2


def n3(model: Model, batch: Batch, encoded: Encoded, answers: Rows) -> Tensor:
    """The cubed moduli of the rows in each fact (Lacroix et al., 2018)."""
    factors = (rows for rows in (encoded.anchors, encoded.relations, answers) if rows is not None)
    return torch.stack([_Powers.apply(model.coordinates(rows), batch.weights, 3) for rows in factors]).sum()


def dura(model: Model, batch: Batch, encoded: Encoded, answers: Rows) -> Tensor:
    """The squared norms of both entities, and of both as the relation maps them (Zhang et al., 2020)."""
    ids, tails = model.relation_ids(batch.queries)
    # Each answer asks for its anchor, so the two sides change places.
    returned = model.build(answers.roll(-tails, 0), ids.roll(-tails), len(ids) - tails)[0].roll(tails, 0)
    return _squares(batch, encoded.anchors, answers) / 2 + 1.5 * _squares(batch, encoded.vectors, returned)


def l3(model: Model, batch: Batch, encoded: Encoded, answers: Rows) -> Tensor:
    """The cubes of all weights, as in RotatE's published code. A step then touches every row."""
    return batch.share * (model.entities.weight.abs().pow(3).sum() + model.relations.weight.abs().pow(3).sum())


REGULARIZERS: dict[str, Regularizer] = {"n2": n2, "n3": n3, "dura": dura, "l3": l3}


def relation_loss(model: Model, batch: Batch, encoded: Encoded, answers: Rows, generator: Generator) -> Tensor:
    """The cross-entropy of each fact's relation given its two entities (Chen et al., 2021)."""
    queries, (ids, tails) = batch.queries, model.relation_ids(batch.queries)
    if model.relation_query is None:
        return batch.weights @ _among_sampled(model, queries, generator)
    ends = encoded.anchors, answers
    if tails < len(ids):
        ends = torch.cat([ends[0][:tails], ends[1][tails:]]), torch.cat([ends[1][:tails], ends[0][tails:]])
    everything = Candidates(ids.new_empty(len(ids), 0), torch.arange(model.directions, device=ids.device))
    scores = model.rescale(model.relations.compare(model.comparison, model.relation_query(*ends), everything))
    return batch.weights @ functional.cross_entropy(scores, ids, reduction="none")


def _among_sampled(model: Model, queries: Queries, generator: Generator) -> Tensor:
    (anchors, relations, answers, tails), count = queries, model.frame.relations
    facts = torch.stack([anchors, relations, answers], 1)
    triples = torch.cat([facts[:tails], facts[tails:].flip(1)])[:, None].repeat(1, 1 + _SAMPLED_RELATIONS, 1)
    steps = torch.randint(1, max(2, count), (len(facts), _SAMPLED_RELATIONS), generator=generator, device=facts.device)
    triples[:, 1:, 1] = (relations[:, None] + steps) % count
    return -model.score_triples(triples.view(-1, 3), generator).view(len(facts), -1).log_softmax(1)[:, 0]
