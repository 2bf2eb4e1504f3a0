"""Row-sparse optimisers, and any dense one of torch's behind the same three methods."""

import inspect
from collections.abc import Mapping
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from kgx.errors import UserError, suggest
from kgx.kernels.rules import Moments, Rule
from kgx.kernels.table import Table, descend_whole

RULES = {
    "sgd": Rule(),
    "adagrad": Rule(memory=1.0, epsilon=1e-10),
    "adam": Rule(momentum=0.9, memory=0.999, epsilon=1e-8),
    "row_adagrad": Rule(memory=1.0, epsilon=1e-10, per_row=True),
    "row_rmsprop": Rule(memory=0.99, epsilon=1e-10, per_row=True),
}


class Optimizer(Protocol):
    is_replayable: bool  # whether a step can be recorded as a CUDA graph, with its learning rate in a tensor

    def step(self, lr: float | Tensor) -> None:
        """Spend the gradients of the last backward pass."""

    def state(self) -> dict[str, Tensor]:
        """All that it remembers."""

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Remember `state` instead. An empty one starts afresh."""


class RowSparse:
    """Updates only the rows a step touched. A row behaves as under torch's optimiser run on just those steps."""

    is_replayable = True

    def __init__(self, model: nn.Module, rule: Rule) -> None:
        self.rule = rule
        self.tables = {module.weight: module for module in model.modules() if isinstance(module, Table)}
        self.weights = dict(model.named_parameters())
        self.restore({})

    def step(self, lr: float | Tensor) -> None:
        for name, weight in self.weights.items():
            if weight in self.tables:
                self.tables[weight].descend(self.moments[name], self.rule, lr)
            else:
                descend_whole(weight, self.moments[name], self.rule, lr)

    def state(self) -> dict[str, Tensor]:
        return {f"{name}.{key}": value for name, kept in self.moments.items() for key, value in kept._asdict().items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.moments = {name: Moments.start(weight, self.rule) for name, weight in self.weights.items()}
        mine = self.state()
        for key, value in state.items():
            mine[key].copy_(value)


class Dense:
    """A class of `torch.optim`, which updates every row at every step."""

    def __init__(self, model: nn.Module, kind: type[torch.optim.Optimizer], arguments: Mapping[str, Any]) -> None:
        self.tables = [module for module in model.modules() if isinstance(module, Table)]
        is_adam = kind in (torch.optim.Adam, torch.optim.AdamW)
        fused = {"fused": True, "capturable": next(model.parameters()).is_cuda} if is_adam else {}
        self._create = lambda: kind(model.parameters(), **{**fused, **arguments})
        self.inner = self._create()
        self.is_replayable = is_adam and self.inner.defaults["capturable"]

    def step(self, lr: float | Tensor) -> None:
        for table in self.tables:
            table.densify()
        for group in self.inner.param_groups:
            group["lr"] = lr
        self.inner.step()
        self.inner.zero_grad(set_to_none=False)
        for table in self.tables:
            table.constrain()

    def state(self) -> dict[str, Tensor]:
        remembered = self.inner.state_dict()["state"]
        return {
            f"{n}.{key}": value for n, kept in remembered.items() for key, value in kept.items() if value is not None
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        nested: dict[int, dict[str, Tensor]] = {}
        for name, value in state.items():
            n, key = name.split(".", 1)
            nested.setdefault(int(n), {})[key] = value
        self.inner = self._create()
        if nested:
            self.inner.load_state_dict(self.inner.state_dict() | {"state": nested})


def _dense_kinds() -> dict[str, type[torch.optim.Optimizer]]:
    unusable = {"Optimizer", "LBFGS", "SparseAdam"}  # abstract; needs a closure; is what `adam` does
    classes: list[tuple[str, Any]] = inspect.getmembers(torch.optim, inspect.isclass)
    return {f"torch.optim.{name}": kind for name, kind in classes if name not in unusable}


def build_optimizer(model: nn.Module, name: str, arguments: Mapping[str, Any]) -> Optimizer:
    kinds = _dense_kinds()
    if name in RULES:
        return RowSparse(model, _adjusted(RULES[name], arguments))
    if name not in kinds:
        raise UserError(f"train.optimizer: unknown optimiser {name!r}. {suggest(name, [*RULES, *kinds])}")
    _check_names(arguments, [key for key in inspect.signature(kinds[name]).parameters if key not in ("params", "lr")])
    try:
        _try_a_step(kinds[name], arguments)
        return Dense(model, kinds[name], arguments)
    except (TypeError, ValueError, RuntimeError, IndexError) as error:
        raise UserError(f"train.optimizer_args: {name} refuses them: {str(error).splitlines()[0]}") from error


def _try_a_step(kind: type[torch.optim.Optimizer], arguments: Mapping[str, Any]) -> None:
    """torch finds some bad arguments only when it steps."""
    table = Table(torch.ones(1, 1))
    table.weight.grad = torch.ones(1, 1)
    trial = Dense(table, kind, arguments)
    trial.inner.step()


def _adjusted(rule: Rule, arguments: Mapping[str, Any]) -> Rule:
    _check_names(arguments, ["momentum", "memory", "epsilon"])
    for key, value in arguments.items():
        if not isinstance(value, int | float) or not (
            0 < value < 1 or (key, value) in [("momentum", 0), ("memory", 1)]
        ):
            raise UserError(f"train.optimizer_args.{key}: must lie between 0 and 1, not {value!r}.")
    changes: dict[str, Any] = {key: float(value) for key, value in arguments.items()}
    rule = rule._replace(**changes)
    return rule._replace(epsilon=rule.epsilon or 1e-10)


def _check_names(arguments: Mapping[str, Any], valid: list[str]) -> None:
    for key in arguments:
        if key not in valid:
            raise UserError(f"Unknown setting train.optimizer_args.{key}. {suggest(key, valid)}")
