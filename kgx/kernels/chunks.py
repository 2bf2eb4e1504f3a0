"""How much work to take at a time."""

from collections.abc import Callable

import torch
from torch import Tensor


def block_size(numbers: int, device: torch.device) -> int:
    """On the CPU, these `numbers` stay in the cache. An accelerator needs more to keep it busy."""
    return numbers if device.type == "cpu" else max(numbers, 1 << 25)


def in_parts(score: Callable[[Tensor], Tensor], triples: Tensor, size: int = 2048) -> Tensor:
    """`score(triples)`, in bounded memory."""
    return torch.cat([score(part) for part in triples.split(size)])


def shrinking[Result](work: Callable[[int], Result], size: int) -> Result:
    """`work(size)`, with the size halved for as long as the device runs out of memory. The work must be repeatable."""
    while size > 1:
        try:
            return work(size)
        except torch.OutOfMemoryError:
            size //= 2
    return work(1)
