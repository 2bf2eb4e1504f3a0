"""One training across several processes. All draw the same batch, each takes a part, and their gradients are summed."""

from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, distributed, nn

from kgx.kernels.gradient import Candidates, Gradient
from kgx.kernels.queries import Queries
from kgx.kernels.table import Table, add_up
from kgx.training.batches import Batch


class Crew(NamedTuple):
    rank: int = 0
    size: int = 1

    def part(self, batch: Batch) -> tuple[Batch, slice]:
        """This process's queries, and their places. If there are too few to go round, it gets one of no weight."""
        count = len(batch.rows)
        mine, is_idle = slice(self.rank % count, None, self.size), self.rank >= count
        anchors, relations, answers, rows = (values[mine].contiguous() for values in (*batch.queries[:3], batch.rows))
        queries = Queries(anchors, relations, answers, len(range(batch.queries.tails)[mine]))
        return Batch(queries, batch.weights[mine] * (not is_idle), rows, len(rows) / count * (not is_idle)), mine

    def sum_gradients(self, model: nn.Module) -> None:
        """Of a table, only the rows that some process touched travel."""
        for module in model.modules():
            if isinstance(module, Table):
                module.gradient = _summed(module)
        for weight in model.parameters():
            if weight.grad is not None:
                distributed.all_reduce(weight.grad)

    def agree(self, model: nn.Module) -> None:
        """Give all the first process's statistics, such as a batch norm's."""
        stored = model.state_dict()  # other buffers follow from the data
        for name, buffer in model.named_buffers():
            if name in stored:
                distributed.broadcast(buffer, 0)

    def tell(self, message: Any = None) -> Any:
        """What the first process passes."""
        box = [message]
        if self.size > 1:
            distributed.broadcast_object_list(box, 0)
        return box[0]


ALONE = Crew()


@torch.no_grad()
def _summed(table: Table) -> Gradient:
    gradient, pairs = table.gradient, table.gradient.pairs
    touched = torch.zeros(len(table), dtype=torch.uint8, device=table.weight.device)
    for ids in gradient.ids + ([pairs.candidates.flat()[pairs.weights != 0]] if pairs else []):
        touched[ids] = 1
    distributed.all_reduce(touched, distributed.ReduceOp.MAX)
    rows, place = touched.nonzero()[:, 0], (touched.cumsum(0) - 1).clamp_(min=0)
    if len(rows) == 0:
        return Gradient()
    if pairs:
        renumbered = Candidates(*(place[ids] for ids in pairs.candidates))
        pairs = replace(pairs, keys=pairs.keys[rows], candidates=renumbered, order=None)
    sums: Tensor = table.weight.new_zeros(len(rows), table.weight.shape[1])
    add_up(Gradient([place[ids] for ids in gradient.ids], gradient.rows, pairs), sums)
    distributed.all_reduce(sums)
    return Gradient([rows], [sums])
