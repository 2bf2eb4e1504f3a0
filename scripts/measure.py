"""What the benchmarks share: timing a command, and timing a function in a process of its own."""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

KGX = [sys.executable, "-m", "kgx"]


class Measured(NamedTuple):
    value: Any
    peak_gb: float


def command_seconds(*words: str) -> float:
    started = time.perf_counter()
    subprocess.run([*KGX, *words], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def median_seconds(action: Callable[[], object], budget: float = 4.0) -> float:
    """After one call to warm up, the median of at least two calls, and of as many more as fit the budget."""
    action()
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def _with_peak(function: Callable[..., Any], *arguments: Any) -> Measured:
    value = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Measured(value, peak / 1e9 * (1 if sys.platform == "darwin" else 1024))


def alone(function: Callable[..., Any], *arguments: Any) -> Measured:
    """The function's result and the peak resident memory of a new process that does nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()
