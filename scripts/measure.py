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


def _command(*words: str) -> tuple[float, float]:
    started = time.perf_counter()
    subprocess.run([*KGX, *words], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, _peak_gb(resource.RUSAGE_CHILDREN)


def command(*words: str) -> tuple[float, float]:
    """The seconds and the peak GB of a whole command. It is started from a small process, whose peak it inherits."""
    return alone(_command, *words).value


def command_seconds(*words: str) -> float:
    return _command(*words)[0]


def _peak_gb(whose: int) -> float:
    return resource.getrusage(whose).ru_maxrss / 1e9 * (1 if sys.platform == "darwin" else 1024)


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
    return Measured(function(*arguments), _peak_gb(resource.RUSAGE_SELF))


def alone(function: Callable[..., Any], *arguments: Any) -> Measured:
    """The function's result and the peak resident memory of a new process that does nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()
