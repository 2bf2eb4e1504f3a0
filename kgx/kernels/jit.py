"""Compiling loops with Numba: a disk cache that cannot go stale, and one set of threads shared with torch."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import torch
from numba.extending import register_jitable
from torch import Tensor

Array = Any  # as compiled code sees a tensor
Thread = tuple[int, int]

inlined = register_jitable(error_model="numpy", forceinline=True, _nrt=False)
"""Marks a plain function, which allocates nothing, as callable from compiled loops."""


HOST = "cpu"


def is_fused(tensor: Tensor) -> bool:
    """Whether work on this tensor takes the compiled loops. Elsewhere, no shape in a step depends on any value."""
    return tensor.device.type == HOST and (tensor.dtype == torch.float32 or not tensor.is_floating_point())


@functools.cache
def _thread_limit() -> int:
    # With OpenMP, Numba runs on torch's own threads. A second pool would spin against them between calls.
    numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]
    threads = torch.get_num_threads()
    numba.get_num_threads()  # starts the pool, which resets OpenMP's thread count
    torch.set_num_threads(threads)
    return numba.config.NUMBA_NUM_THREADS


@inlined
def share(count: int, thread: Thread) -> tuple[int, int]:
    """The stretch of `range(count)` that falls to a thread, given as (its number, the number of threads)."""
    return count * thread[0] // thread[1], count * (thread[0] + 1) // thread[1]


_loop: Any = None  # `_compile` gives each copy of the two entry points below its own


def _once(*arguments: Any) -> Any:
    return _loop(*arguments)


def _on_every_thread(threads: int, *arguments: Any) -> None:
    for thread in numba.prange(threads):
        _loop((numba.intp(thread), threads), *arguments)


@functools.cache
def _source(file: str) -> bytes:
    return Path(file).read_bytes()


def _compile(entry: Callable[..., Any], loop: Callable[..., Any], built_from: tuple[object, ...]) -> Any:
    """`entry` calling `loop`, cached on disk under a name that changes with any source that may be inlined.

    Numba itself notices changes only to the cached function's own file, and cannot key its cache on a closure.
    """
    functions = [item for item in (loop, *built_from) if inspect.isfunction(item)]
    files = sorted({*map(inspect.getfile, functions), *map(str, Path(__file__).parent.glob("*.py"))})
    names = repr([getattr(item, "__qualname__", item) for item in built_from])
    digest = hashlib.sha256(b"".join(map(_source, files)) + names.encode()).hexdigest()[:12]
    copy = FunctionType(entry.__code__, globals() | {"_loop": register_jitable(error_model="numpy")(loop)})
    loop.__qualname__ = f"{loop.__name__}_{digest}"  # the linker would take two loops of one name for the same
    copy.__qualname__ = f"run_{loop.__qualname__}"
    return numba.njit(copy, cache=True, parallel=entry is _on_every_thread, nogil=True, error_model="numpy")


def _arrays(arguments: tuple[object, ...]) -> list[object]:
    return [argument.detach().numpy() if isinstance(argument, Tensor) else argument for argument in arguments]


def serial(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop at its first call, or load it from the disk cache. It receives tensors as arrays."""
    compiled = _compile(_once, loop, ())
    return functools.wraps(loop)(lambda *arguments: compiled(*_arrays(arguments)))


def parallel(loop: Callable[..., None], built_from: tuple[object, ...] = ()) -> Callable[..., None]:
    """As `serial`, but run on as many threads as torch uses. The loop's first argument is supplied, for `share`."""
    compiled = _compile(_on_every_thread, loop, built_from)

    @functools.wraps(loop)
    def call(*arguments: object) -> None:
        threads = min(_thread_limit(), torch.get_num_threads())
        numba.set_num_threads(threads)
        compiled(threads, *_arrays(arguments))

    return call
