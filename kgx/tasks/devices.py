"""The device that a task runs on, its threads and its memory."""

import ctypes
import functools
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil
import torch

from kgx.errors import KgxError, UserError


def pick_device(name: str) -> torch.device:
    if name.lower() == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        device = torch.device(name.lower())
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"device={name} is not available here. Use auto, cpu, or one such as cuda:0 or mps.") from error
    return device


@contextmanager
def working_on(device: torch.device, threads: int | None) -> Iterator[None]:
    """Kernels launch on that card, convolutions keep all of float32, and a failed allocation becomes a message."""
    with ExitStack() as stack:
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False))
        with using_threads(threads), memory_errors():
            yield


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def hardware(device: torch.device) -> dict[str, str | int]:
    card = {"gpu": torch.cuda.get_device_name(device)} if device.type == "cuda" else {}
    crew = {"processes": torch.distributed.get_world_size()} if torch.distributed.is_initialized() else {}
    return {"device": str(device), "threads": torch.get_num_threads(), "machine": platform.machine(), **card, **crew}


def memory_of(device: torch.device) -> int:
    return torch.cuda.mem_get_info(device)[1] if device.type == "cuda" else psutil.virtual_memory().total


def check_memory(needs: dict[str, int], device: torch.device) -> None:
    """`needs` are bytes, by the settings that would lower each."""
    if (total := sum(needs.values())) > (there := memory_of(device)):
        advice = max(needs, key=needs.__getitem__)
        raise UserError(
            f"This run needs about {total / 1e9:,.1f} GB, and {device} has {there / 1e9:,.1f} GB. Lower {advice}."
        )


@functools.cache
def keep_freed_memory() -> None:
    """Stop glibc from returning a step's temporaries to the system, only to fault them in again at the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # the numbers of the settings, in malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 512 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


@contextmanager
def memory_errors() -> Iterator[None]:
    """Turn a failed allocation into a message. On the CPU, torch raises a plain RuntimeError for it."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error):
            raise KgxError("Out of memory. Lower model.dim, train.batch_size or train.negatives.") from error
        raise
