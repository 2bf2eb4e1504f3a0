"""Dynamic graph attention and label propagation (Mo et al., 2024)."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Generator, Tensor
from torch.nn import functional

from kgx.alignment.attention import AttributeAttention
from kgx.alignment.encoders import NGRAMS, encode
from kgx.alignment.models.base import Problem, Setting
from kgx.alignment.propagating import Propagating
from kgx.alignment.propagation import unit
from kgx.alignment.search import Search, nearest
from kgx.data.dataset import Arrays, section
from kgx.errors import DivergedError
from kgx.kernels.comparisons import DOT
from kgx.kernels.gradient import Candidates
from kgx.kernels.table import compare
from kgx.training.batches import seed_for
from kgx.training.optimizers import Dense

_EPOCHS_A_ROUND = 2  # between searches for negatives
_NEIGHBOURS = 25  # among which negatives are drawn


class DGATLP(Propagating):
    """Attention over an entity's attributes gives its vector, which then spreads through the three views.

    The paper's ablations: without `attention`, seeds' random labels spread instead; `propagation=plain` spreads over
    neighbours alone; and with `sinkhorn_rounds=0` each source takes its nearest target.
    """

    def __init__(
        self,
        setting: Setting,
        dim: PositiveInt | Literal["auto"] = "auto",
        rounds: Annotated[int, Field(ge=1, le=20)] = 2,
        top: PositiveInt | Literal["auto"] = "auto",
        temperature: Annotated[float, Field(ge=0.005)] = 0.02,
        sinkhorn_rounds: NonNegativeInt = 10,
        attention: bool = True,
        propagation: Literal["three_view", "plain"] = "three_view",
        encoder: str = NGRAMS,
        layers: NonNegativeInt | None = None,
        search: Search = "auto",
    ) -> None:
        super().__init__(
            setting if attention else setting._replace(names=False, attributes=False), dim, top, temperature, search
        )
        self.hops, self.sinkhorn_rounds, self.encoder, self.layers = rounds, sinkhorn_rounds, encoder, layers
        self.is_plain = propagation == "plain"
        self._training_rounds = math.ceil(setting.schedule.epochs / _EPOCHS_A_ROUND) if self.literals.used else 0

    def rounds(self, refitting: bool) -> int:
        return self._training_rounds + super().rounds(refitting)

    def advance(self, state: Arrays, problem: Problem, number: int, refitting: bool) -> Arrays:
        if number < self._training_rounds:
            return self._train(state if number else {}, problem, number)
        if self._training_rounds:
            state = state | {"attention": self._network(state).everyone()[1].cpu().numpy()}
        return super().advance(state, problem, number - self._training_rounds, refitting)

    def vectors(self, state: Arrays, seeds: Tensor, rows: np.ndarray, noise: Generator) -> list[Tensor]:
        if self._training_rounds:
            start = self._network(state).everyone()[0]
            # Known labels are reset, as in any label propagation: a seed's two entities start as one.
            start[seeds.T] = unit(start[seeds].sum(1))
        else:
            start = self.labels(seeds, noise)
        entities, relations = self.views.propagate(start, self.hops, with_relations=not self.is_plain)
        return [
            entities[rows],
            *([] if self.is_plain else [self.views.relation_wise(entities, relations, rows, noise)]),
        ]

    def _train(self, state: Arrays, problem: Problem, number: int) -> Arrays:
        """Some epochs of the margin loss, on cosines, with negatives from among each seed's nearest neighbours.

        A tenth of the seeds is held back, and the weights that rank those best are kept, be they the first.
        """
        schedule, network = self.setting.schedule, self._network(state, "network")
        optimizer = Dense(network, torch.optim.Adagrad, {})
        optimizer.restore({key: torch.tensor(value) for key, value in section(state, "optimizer").items()})
        ordered = np.random.default_rng(self.setting.seed).permutation(problem.seeds) + [0, self.literals.cut]
        held, seeds = torch.from_numpy(ordered).to(self.setting.device).tensor_split([len(ordered) // 10])
        state = state or self._judged({"merit": np.array([-1.0])}, network, held, seeds)
        rivals = [torch.tensor(state[f"rivals.{end}"], device=seeds.device) for end in (0, 1)]
        noise, losses = torch.Generator().manual_seed(seed_for(self.setting.seed, 2, number)), []
        for _ in range(min(_EPOCHS_A_ROUND, schedule.epochs - number * _EPOCHS_A_ROUND)):
            for batch in torch.randperm(len(seeds), generator=noise).split(schedule.batch_size):
                shape = len(batch), schedule.negatives
                wrong = [some[batch[:, None], torch.randint(some.shape[1], shape, generator=noise)] for some in rivals]
                loss = _margin_loss(network, seeds[batch], torch.stack(wrong, 1), schedule.margin)
                loss.backward()
                optimizer.step(schedule.lr)
                losses.append(loss.item())
        if not math.isfinite(mean := float(np.mean(losses))):
            raise DivergedError(f"Training diverged: the loss is not finite. Lower train.lr (now {schedule.lr:.3g}).")
        state = state | _arrays("network", network.state_dict()) | _arrays("optimizer", optimizer.state())
        return self._judged(state | {"loss": np.array([mean])}, network, held, seeds)

    def _judged(self, state: Arrays, network: AttributeAttention, held: Tensor, seeds: Tensor) -> Arrays:
        """The state with the seeds' nearest neighbours anew, and with these weights as the best if they are."""
        vectors, cut, top = network.everyone()[0], self.literals.cut, max(_NEIGHBOURS, self.setting.schedule.negatives)
        sources = nearest(vectors[seeds[:, 1]], vectors[:cut], top, "exact")[1]
        targets = nearest(vectors[torch.cat([held, seeds])[:, 0]], vectors[cut:], top, "exact")[1] + cut
        merit = (1 / (1 + (targets[: len(held)] == held[:, 1:]).nonzero()[:, 1])).sum().item()
        state = state | _arrays("rivals", {"0": sources, "1": targets[len(held) :]})
        is_best = merit >= state["merit"][0]
        return state | _arrays("best", network.state_dict()) | {"merit": np.array([merit])} if is_best else state

    def _network(self, state: Arrays, which: str = "best") -> AttributeAttention:
        network = AttributeAttention(*self._encoded, torch.Generator().manual_seed(self.setting.seed))
        if weights := section(state, which):
            network.load_state_dict({key: torch.from_numpy(value) for key, value in weights.items()})
        return network

    @cached_property
    def _encoded(self) -> tuple[Tensor, int, Tensor, Tensor]:
        """An attribute that has no value stands for itself."""
        (rows, attributes, values), device = self.literals.items, self.setting.device
        texts = encode(attributes + values, self.encoder, self.layers, self.dim, device)
        has_value = np.array([*map(bool, values)])[rows[:, 2]]
        items = np.column_stack([rows[:, :2], np.where(has_value, len(attributes) + rows[:, 2], rows[:, 1])])
        return torch.from_numpy(items).to(device), self.literals.entities, texts[: len(attributes)], texts


def _arrays(prefix: str, tensors: Mapping[str, Tensor]) -> Arrays:
    return {f"{prefix}.{key}": tensor.cpu().numpy().copy() for key, tensor in tensors.items()}


def _margin_loss(network: AttributeAttention, seeds: Tensor, wrong: Tensor, margin: float) -> Tensor:
    """`wrong` is [seeds, 2, negatives]: entities in the place of each seed's source, and of its target."""
    entities, places = torch.cat([seeds[..., None], wrong], 2).unique(return_inverse=True)
    vectors = network(entities)[0]
    anchors = vectors.index_select(0, places[:, :, 0].flip(1).flatten())
    cosines = compare(DOT, anchors, vectors, Candidates(places.flatten(0, 1), places.new_empty(0)))
    is_wrong = (wrong != seeds[..., None]).flatten(0, 1)
    return (functional.relu(margin - cosines[:, :1] + cosines[:, 1:]) * is_wrong).mean()
