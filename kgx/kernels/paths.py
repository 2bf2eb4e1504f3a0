"""Which implementation of the kernels a tensor takes: `fused` on the CPU, `gpu` on CUDA, or else `reference`."""

import functools
import importlib
import logging
from types import ModuleType

import torch
from torch import Tensor

from kgx.kernels import fused, reference
from kgx.kernels.comparisons import L1
from kgx.kernels.jit import is_fused

log = logging.getLogger(__name__)


def path_of(tensor: Tensor) -> ModuleType:
    if is_fused(tensor):
        return fused
    return path_on(tensor.device) if tensor.dtype == torch.float32 else reference


@functools.cache
def path_on(device: torch.device) -> ModuleType:
    """For a device that the compiled loops do not serve."""
    reason = "it has no fused kernels"
    if device.type == "cuda":
        try:
            gpu, one = importlib.import_module("kgx.kernels.gpu"), torch.ones(1, 1, device=device)
            gpu.score_all(L1, one, one, torch.empty_like(one))
        except Exception as error:  # no Triton, no C compiler for its launchers, or too old a card
            reason = f"Triton cannot compile for it ({str(error).strip().partition(chr(10))[0]})"
        else:
            return gpu
    log.info("%s takes the slower path in plain torch: %s.", device, reason)
    return reference
