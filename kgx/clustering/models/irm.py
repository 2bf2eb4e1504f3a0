"""The infinite relational model (Kemp et al., 2006)."""

import numpy as np
from pydantic import PositiveFloat
from torch import Tensor

from kgx.clustering.blocks import ROOM, count_blocks, seat_entities, seat_relations
from kgx.clustering.models.base import Domain, Relational
from kgx.data.dataset import Arrays
from kgx.data.observations import Cells
from kgx.errors import UserError


class IRM(Relational):
    """A cell is true with a chance that the clusters of its head, its relation and its tail decide.

    The chances have a Beta prior about the data's mean, which weighs as much as `strength` cells.
    """

    def __init__(self, domain: Domain, concentration: PositiveFloat = 1.0, strength: PositiveFloat = 1.0) -> None:
        super().__init__(domain)
        if not domain.within_unit:
            raise UserError("irm needs values from 0 to 1. Use bctf, or set dataset.rescale.")
        self.concentration, self.strength, self.roles = concentration, strength, np.zeros(domain.entities, np.int64)
        self.roles[domain.families.get("tails", [])] = 1

    def observe(self, cells: Cells) -> None:
        self.cells = cells.where(np.argsort(cells.triples[:, 1], kind="stable"))
        (head, relation, tail), values = self.cells.triples.T, self.cells.values
        self.starts, apart = np.searchsorted(relation, np.arange(self.domain.relations + 1)), head != tail
        order = np.argsort(owners := np.append(head, tail[apart]), kind="stable")
        columns = (relation, relation[apart]), (tail, head[apart]), (2 * ~apart, apart[apart])
        starts = np.searchsorted(owners[order], np.arange(self.domain.entities + 1))
        self.by_entity = starts, *(np.append(*parts).astype(np.int32)[order] for parts in columns)
        self.values_by_entity, mean = (
            np.append(values, values[apart])[order],
            values.mean(dtype=np.float64).clip(1e-4, 1 - 1e-4),
        )
        self.prior = self.strength * mean, self.strength * (1 - mean), self.concentration

    def start(self, chain: int, rng: np.random.Generator) -> Arrays:
        """With many clusters, since Gibbs merges far more readily than it splits."""
        roles, relations = self.roles, self.domain.relations
        each = (ROOM - 8) // (1 + roles.max())
        return {
            "entities": rng.integers(each, size=len(roles)) + each * roles,
            "kinds": np.arange(relations) % (ROOM - 8),
        }

    def sweep(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        labels, kinds, seeds = state["entities"].copy(), state["kinds"].copy(), rng.integers(2**32, size=2).tolist()
        blocks = count_blocks(*self.cells, labels, kinds)
        seat_entities(self.by_entity, self.values_by_entity, self.roles, labels, kinds, blocks, self.prior, seeds[0])
        if state.get("chances") is not None:  # under random clusters of entities, all relations would look alike
            seat_relations(*self.cells, self.starts, labels, kinds, blocks, self.prior, seeds[1])
        occupied = np.ix_(*map(np.unique, (kinds, labels, labels)))
        cells, ones = np.moveaxis(blocks[occupied], -1, 0)
        chances = np.zeros((min(ROOM, self.domain.relations + 1), *blocks.shape[1:3]), np.float32)
        chances[occupied] = rng.beta(self.prior[0] + ones.clip(0), self.prior[1] + (cells - ones).clip(0))
        return {"entities": labels, "kinds": kinds, "chances": chances}

    def sample(self, state: Arrays) -> Arrays:
        families = self.domain.families
        return state | {
            f"labels.{name}": state["kinds" if name == "relations" else "entities"][ids]
            for name, ids in families.items()
        }

    def predict(self, sample: Arrays, triples: Tensor) -> Tensor:
        return self._chances(sample, *triples.T)

    def predict_all(self, sample: Arrays, anchors: Tensor, relations: Tensor, asks_tail: bool) -> Tensor:
        ends = anchors[:, None], self.tensor(np.arange(self.domain.entities))
        return self._chances(sample, ends[not asks_tail], relations[:, None], ends[asks_tail])

    def _chances(self, sample: Arrays, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        labels, kinds, chances = (self.tensor(sample[key]) for key in ("entities", "kinds", "chances"))
        return chances[kinds[relation], labels[head], labels[tail]]
