"""A run under `torchrun`. The first process owns the folder, and sends the others all that they need."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

from kgx import tasks
from kgx.config.schema import validate_config
from kgx.tasks.base import Task
from kgx.tasks.devices import pick_device, working_on
from kgx.tasks.embedding import EmbeddingTask
from kgx.training.crew import ALONE, Crew
from kgx.training.loop import Fitter, Trainer

log = logging.getLogger(__name__)

_PATIENCE = timedelta(days=1)  # the others wait while the first downloads, trains teachers or evaluates


@contextmanager
def joined() -> Iterator[Crew]:
    """Join the processes that `torchrun` started. Each takes the GPU of its number on its machine."""
    if has_gpu := torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    distributed.init_process_group("cpu:gloo,cuda:nccl" if has_gpu else "gloo", timeout=_PATIENCE)
    crew = _crew()
    yield crew
    if crew.rank == 0:
        crew.tell(None)
    distributed.destroy_process_group()


def enlist(task: Task, trainer: Fitter) -> None:
    """Have the other processes, if there are any, take this training up from where it stands."""
    if (crew := _crew()).size == 1:
        return
    if not (isinstance(task, EmbeddingTask) and isinstance(trainer, Trainer)):
        log.info("The %s task runs in the first process alone.", task.config.task)
        return
    snapshot = trainer.snapshot()
    snapshot = snapshot._replace(tensors={name: tensor.cpu() for name, tensor in snapshot.tensors.items()})
    crew.tell((task.config.model_dump(), task.graph, task.is_validated, task.pool, snapshot))
    trainer.crew = crew


def assist(crew: Crew) -> None:
    """Share each training that the first process starts, until it has no more."""
    while order := crew.tell():
        tree, graph, is_validated, pool, snapshot = order
        config = validate_config(tree)
        with working_on(device := pick_device(config.device.partition(":")[0]), config.threads):
            task = tasks.find(config.task)(config, graph, device)
            assert isinstance(task, EmbeddingTask)
            task.is_validated, task.pool = is_validated, pool
            trainer = task.trainer()
            trainer.restore(snapshot)
            trainer.crew = crew
            trainer.fit()


def _crew() -> Crew:
    return Crew(distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else ALONE
