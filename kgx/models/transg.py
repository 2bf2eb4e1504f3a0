"""TransG (Xiao et al., 2016)."""

import math
from typing import Annotated, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Generator, Tensor, nn

from kgx.kernels.chunks import block_size
from kgx.kernels.comparisons import NORMS
from kgx.kernels.gradient import Candidates
from kgx.kernels.jit import is_fused
from kgx.kernels.queries import Queries
from kgx.kernels.sorting import grouped
from kgx.kernels.table import Table, compare_all
from kgx.models.base import Encoded, Frame, Model, Rows

_GROWING = 0.2, 0.7  # the stretch of training in which components are spawned
_TRIED = 16  # of the facts that want a component of their own
_NEARER = 0.6  # a fact would move to a new component at this share of its present distance
_SEATED = 300  # facts of each relation that take a seat before each epoch
_LEAST_SHARE = 0.08  # of its relation's facts, below which a component closes


class TransG(Model):
    """A relation is a mixture of translations: the score is ln Σ π·exp(−d/s)·s^(−γ/norm).

    d is the distance ‖h + u − t‖, in L1 or squared L2, and s the sum of the two entities' variances. The last factor is
    the density's normaliser, tempered so that distances keep the margin γ's scale. A relation starts with one
    component, and has room for `max_components`, of which the first `counts` are open.
    """

    counts: Tensor

    def __init__(
        self,
        frame: Frame,
        dim: PositiveInt,
        norm: Literal[1, 2] = 1,
        concentration: NonNegativeFloat = 0.05,
        max_components: Annotated[int, Field(ge=1, le=64)] = 6,
        init_scale: PositiveFloat = 1.0,
    ) -> None:
        super().__init__(frame, dim, dim, max_components)
        self.comparison, self.concentration, self.room = NORMS[norm], concentration, max_components
        self.bound, self.power = init_scale * ((frame.margin + 2) / dim) ** (1 / norm), frame.margin / norm
        # Both tables hold logarithms, in units that let the vectors' learning rate suit them.
        self.weights, self.variances = Table(torch.empty(len(self.relations), 1)), Table(torch.empty(frame.entities, 1))
        self.unit = 0.1 * (dim / (frame.margin + 2)) ** (1 / norm)
        self.register_buffer("counts", torch.ones(self.directions, dtype=torch.int64))

    def initialise(self) -> None:
        for table in self.entities, self.relations:
            nn.init.uniform_(table.weight, -self.bound, self.bound)
        nn.init.zeros_(self.weights.weight)
        nn.init.zeros_(self.variances.weight)
        self.counts.fill_(1)

    def head_query(self, tail: Rows, relation: Rows) -> Rows:
        return tail - relation

    def build(self, anchors: Rows, ids: Tensor, tails: int, noise: Generator | None = None) -> tuple[Rows, None]:
        """A vector for each query's first component, then for each second one that is open, and so on."""
        components, owners = self._open(ids)
        signs = torch.where(owners < tails, 1.0, -1.0)[:, None]
        rows = ids[owners] * self.room + components * (components < self.counts[ids[owners]])
        return anchors.index_select(0, owners) + signs * self.relations(rows), None

    def score(self, encoded: Encoded, candidates: Candidates, again: bool = False) -> Tensor:
        return self._mixed(self._densities(encoded, candidates, again), self._blocks(encoded.queries))

    @torch.no_grad()
    def score_all(self, queries: Queries, out: Tensor | None = None) -> Tensor:
        vectors, ids, everyone = self.encode(queries).vectors, self.relation_ids(queries)[0], self.entities.weight
        out = vectors.new_empty(len(ids), len(everyone)) if out is None else out
        (components, owners), variances = self._open(ids), self._variance(self.variances.weight.T)
        shares = self.log_shares(ids)[owners, components, None]
        chunk = max(16, block_size(2**20, ids.device) // len(everyone))
        for start in range(0, len(ids), chunk):
            rows = ((start <= owners) & (owners < start + chunk)).nonzero()[:, 0]
            scores = compare_all(self.comparison, vectors[rows], everyone, vectors.new_empty(len(rows), len(everyone)))
            spreads, local = (
                variances[0, queries.anchors[start : start + chunk], None] + variances,
                owners[rows] - start,
            )
            blocks = local.split(components[rows].bincount().tolist())
            mixed = self._mixed(scores.div_(spreads[local]).add_(shares[rows]), blocks)
            torch.add(mixed, spreads.log_(), alpha=-self.power, out=out[start : start + chunk])
        return out

    def margins(self, queries: Queries) -> Tensor:
        """The update gate: a fact is left alone once it is M·exp(γ) times as likely as its corruption."""
        return self.frame.margin + self.counts[self.relation_ids(queries)[0], None].log()

    def relation_rows(self) -> Rows:
        """With zeros for the components that are closed."""
        return self.relations.weight * (torch.arange(self.room, device=self.counts.device) < self.counts[:, None]).view(
            -1, 1
        )

    def uncertainties(self) -> dict[str, Tensor]:
        return {"entities": self._variance(self.variances.weight[:, 0])}

    def log_shares(self, ids: Tensor) -> Tensor:
        """[n, room]: ln π of these relations' components, and −∞ for those that are closed."""
        slots = torch.arange(self.room, device=ids.device)
        logits = self.unit * self.weights((ids[:, None] * self.room + slots).flatten()).view(-1, self.room)
        return logits.masked_fill(slots >= self.counts[ids, None], -math.inf).log_softmax(1)

    @torch.no_grad()
    def seating(self, queries: Queries) -> Tensor:
        """[n, room]: the log density of each query's answer under each component."""
        answers, ids = Candidates(queries.answers[:, None], queries.answers[:0]), self.relation_ids(queries)[0]
        densities = self._densities(self.encode(queries), answers, again=False)[:, 0]
        return densities.new_full((len(ids), self.room), -math.inf).index_put_(self._open(ids)[::-1], densities)

    @torch.no_grad()
    def grow(self, triples: Tensor, done: float, noise: Generator) -> None:
        """The Chinese restaurant process: facts take seats, near-empty tables close, and one a relation may open."""
        if done < _GROWING[0] or self.room == 1:
            return
        facts = triples[torch.randperm(len(triples), generator=noise, device=triples.device)]
        ordered, order = facts[:, 1].sort(stable=True)
        turn = torch.arange(len(facts), device=facts.device) - torch.searchsorted(ordered, ordered)
        facts = facts[order[turn < _SEATED].sort().values]
        queries = Queries.of(facts, len(facts) // 2)
        (ids, tails), densities = self.relation_ids(queries), self.seating(queries)
        gaps = self.entities(queries.answers) - self.entities(queries.anchors)
        gaps[tails:] *= -1
        # A new translation is drawn from a prior of variance 2, over and above the two entities'.
        spreads = (
            2
            + self._variance(self.variances(queries.anchors))[:, 0]
            + self._variance(self.variances(queries.answers))[:, 0]
        )
        fresh, seated = torch.tensor(self.concentration).log() - self._distance(gaps) / spreads, densities.logsumexp(1)
        wants = torch.rand(len(ids), generator=noise, device=ids.device) < (fresh - seated).sigmoid()
        wants &= done < _GROWING[1]
        seats = densities.argmax(1)
        for relation, rows in grouped(ids):
            self._reseat(relation, gaps[rows], seats[rows], wants[rows])

    def _reseat(self, relation: int, gaps: Rows, seats: Tensor, wants: Tensor) -> None:
        """Close the components that have too few facts or repeat another, and open one if enough facts would move."""
        count, enough = int(self.counts[relation]), max(3, _LEAST_SHARE * len(seats))
        vectors, logits = (
            table.weight[relation * self.room :][: self.room] for table in (self.relations, self.weights)
        )
        distances, kept = self._distance(gaps - vectors[seats]), [0]
        if count > 1:
            sizes = seats.bincount(minlength=count)
            first, *others = sizes.argsort(descending=True, stable=True).tolist()
            kept = [first]
            for slot in others:
                if sizes[slot] >= enough and self._distance(vectors[kept] - vectors[slot]).min() > distances.median():
                    kept.append(slot)
            vectors[: len(kept)], logits[: len(kept)] = vectors[sorted(kept)], logits[sorted(kept)]
        self.counts[relation] = count = len(kept)
        if count < self.room and len(seats) >= enough and len(tried := gaps[wants][:_TRIED]):
            closeness = compare_all(self.comparison, tried, gaps, gaps.new_empty(len(tried), len(gaps)))
            movers = -closeness < _NEARER * distances
            if (moving := movers[movers.sum(1).argmax()]).sum() >= enough:
                vectors[count], logits[count] = gaps[moving].mean(0), logits[:count].min()
                self.counts[relation] += 1

    def _open(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The open components of these relations, first ones first: each one's number, and its place in `ids`.

        Where shapes must be static the closed ones are among them, with a share of zero.
        """
        if not is_fused(ids):
            every = torch.arange(self.room * len(ids), device=ids.device)
            return every // len(ids), every % len(ids)
        components, owners = (torch.arange(self.room, device=ids.device)[:, None] < self.counts[ids]).nonzero().T
        return components, owners

    def _blocks(self, queries: Queries) -> tuple[Tensor, ...]:
        components, owners = self._open(self.relation_ids(queries)[0])
        return owners.split(components.bincount().tolist()) if is_fused(owners) else owners.chunk(self.room)

    def _densities(self, encoded: Encoded, candidates: Candidates, again: bool) -> Tensor:
        """[open components, candidates]."""
        (own, shared), ids = candidates, self.relation_ids(encoded.queries)[0]
        components, owners = self._open(ids)
        of_anchors, of_own, of_shared = (
            self._variance(self.variances(some.flatten())).view(shape)
            for some, shape in ((encoded.queries.anchors, (-1, 1)), (own, own.shape), (shared, (1, len(shared))))
        )
        spreads = of_anchors + torch.cat([of_own, of_shared.expand(len(own), -1)], 1)
        closeness = super().score(encoded, Candidates(own[owners], shared), again) / spreads.index_select(0, owners)
        shares = self.log_shares(ids)[owners, components, None]
        return closeness + shares - self.power * spreads.log().index_select(0, owners)

    def _mixed(self, densities: Tensor, blocks: tuple[Tensor, ...]) -> Tensor:
        """Sum the components' densities. `blocks` are the queries that have a first one, a second one and so on."""
        mixed, *further = densities.split([*map(len, blocks)])
        for owners, block in zip(blocks[1:], further, strict=True):
            mixed = mixed.index_copy(0, owners, torch.logaddexp(mixed.index_select(0, owners), block))
        return mixed

    def _variance(self, weights: Tensor) -> Tensor:
        return (self.unit * weights).exp() / 2

    def _distance(self, gaps: Rows) -> Tensor:
        return self.comparison.term((gaps,), (gaps.new_zeros(()),), 1.0).sum(1)
