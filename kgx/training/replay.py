"""Training steps as CUDA graphs: a step's hundreds of kernels are recorded once, and then launched as one."""

import logging
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Generator, Tensor

log = logging.getLogger(__name__)

Step = Callable[[Tensor, int, Tensor], None]
"""From a batch's rows, how many of them ask for tails, and the learning rate."""


class Replay:
    """There is a graph for each shape of batch. A shape first runs twice as it is, which compiles and allocates.

    A step that waits for the device, as a user's own model may, cannot be recorded, and goes on running as it is.
    """

    def __init__(self, generator: Generator) -> None:
        self._generator, self._lr = generator, torch.zeros((), device=generator.device)
        self._stream, self._pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self._graphs: dict[tuple[int, int], tuple[torch.cuda.CUDAGraph, Tensor]] = {}
        self._seen: Counter[tuple[int, int]] = Counter()
        self._waits = False

    def __len__(self) -> int:
        return len(self._graphs)

    def __call__(self, step: Step, rows: Tensor, tails: int, lr: float) -> None:
        self._lr.fill_(lr)
        if (shape := (len(rows), tails)) not in self._graphs:
            self._seen[shape] += 1
            if self._seen[shape] <= 2 or self._waits:
                with self._aside(), self._watching(self._seen[shape] == 2 and not self._waits):
                    return step(rows, tails, self._lr)
            self._graphs[shape] = self._record(step, rows.clone(), tails)
        graph, its_rows = self._graphs[shape]
        its_rows.copy_(rows)
        return graph.replay()

    def _record(self, step: Step, rows: Tensor, tails: int) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        graph = torch.cuda.CUDAGraph()
        # A replay draws from the generator's seed of the moment. torch 2.11 must be told of it; 2.16 finds it itself.
        if torch.__version__ < "2.16":
            graph.register_generator_state(self._generator)
        if not self._graphs:
            torch.cuda.empty_cache()  # graphs have memory of their own, and cannot free any while they record
        with self._aside():
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                step(rows, tails, self._lr)
            finally:
                graph.capture_end()
        return graph, rows

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """The default stream cannot record."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            yield
        torch.cuda.current_stream().wait_stream(self._stream)

    @contextmanager
    def _watching(self, is_on: bool) -> Iterator[None]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            torch.cuda.set_sync_debug_mode("warn" if is_on else "default")
            try:
                yield
            finally:
                torch.cuda.set_sync_debug_mode("default")
        if waits := [warning for warning in caught if "called a synchronizing" in str(warning.message)]:
            self._waits = True
            log.info("A step waits for the GPU at %s:%d, so it is not replayed.", waits[0].filename, waits[0].lineno)
