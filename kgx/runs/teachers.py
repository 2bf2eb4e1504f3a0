"""The teachers of a semi-supervised run, and the pool that they label once for every run that can share it."""

import hashlib
import logging
import re
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from safetensors.torch import load_file
from torch import Tensor

from kgx.config.schema import Config
from kgx.errors import UserError
from kgx.runs.folder import LOCK, WEIGHTS, reading
from kgx.runs.identity import defining, digest_of
from kgx.runs.observers import now_and_then
from kgx.runs.stored import Run
from kgx.runs.tensors import load_checkpoint, save_checkpoint, save_tensors
from kgx.tasks.confidence import Confidence
from kgx.training.batches import seed_for
from kgx.training.pool import Pool, candidates

log = logging.getLogger(__name__)

_STUDENTS_OWN = re.compile(
    r"seed|evaluator\.bins|train\.(teachers|pool_(keep|samples|weight)|metric|refit|warm_start|patience|validate_.*)"
)


def build_pool(student: Confidence, shelf: Path) -> Pool:
    """Each teacher's labels are kept in `shelf`, under a hash of all that decides them."""
    config, train = student.config, student.settings.train
    triples = candidates(student.graph, train.pool_size).to(student.device)
    if len(triples) == 0:
        raise UserError(
            "Every triple that a relation's heads and tails can form is a fact, so teachers have none to label."
        )
    teachers: list[Any] = train.teachers if isinstance(train.teachers, list) else list(range(train.teachers))
    shelf.mkdir(parents=True, exist_ok=True)
    moments = []
    for number, teacher in enumerate(teachers):
        run = _given(teacher, config) if isinstance(teacher, str) else None
        file = shelf / f"{_identity(config, run, number)}.safetensors"
        with FileLock(file.with_suffix(LOCK)):
            if not file.exists():
                log.info("Teacher %d of %d", number + 1, len(teachers))
                model = run.task_on(student.device).model if run else _trained(student, number, file).model
                noise = torch.Generator(student.device).manual_seed(seed_for(0, 5, number))
                save_tensors(file, {"moments": model.moments(triples, train.passes, noise)})  # type: ignore[operator]
                file.with_suffix(".checkpoint").unlink(missing_ok=True)
        moments.append(_stored(file, len(triples)))
    mean, square = torch.stack(moments).mean(0)
    return Pool(triples.cpu(), mean, square - mean.square())


def teachers_to_train(config: Config) -> set[str]:
    """A name for each, which is the same in all runs that share it."""
    train: Any = config.train
    count = train.teachers if getattr(train, "semi_supervised", False) and isinstance(train.teachers, int) else 0
    return {_identity(config, None, number) for number in range(count)}


def _stored(file: Path, count: int) -> Tensor:
    with reading(file, "Delete it to train that teacher again."):
        return load_file(file)["moments"].view(2, count)


def _given(path: str, student: Config) -> Run:
    # A teacher may be of the class that the student's own settings name, and of no other from outside kgx.
    run = Run(path, trust=getattr(Run(path).config.model, "target", None) == student.model.model_dump()["target"])
    if run.config.task != "confidence" or run.config.dataset.sha256 != student.dataset.sha256:
        raise UserError(f"train.teachers: {path} is not a confidence model of the same data, with the same splits.")
    if run.is_refitted:
        raise UserError(f"train.teachers: {path} was refitted on the held-out facts too, and would give them away.")
    return run


def _identity(config: Config, run: Run | None, number: int) -> str:
    settings = {key: value for key, value in defining(config).items() if not _STUDENTS_OWN.fullmatch(key)}
    if run:
        with reading(run.path / WEIGHTS) as path, path.open("rb") as file:
            weights = hashlib.file_digest(file, "sha256").hexdigest()
        settings = {key: settings[key] for key in ("dataset.sha256", "train.passes", "train.pool_size")}
        settings |= {"run": defining(run.config), "weights": weights}
    return digest_of(settings | {"teacher": number})[:16]


def _trained(student: Confidence, number: int, file: Path) -> Confidence:
    """The student's model without a pool. It trains to the end, so that not even its length depends on validation."""
    teacher = Confidence(student.config.with_values(seed=seed_for(0, 6, number)), student.graph, student.device)
    teacher.is_validated = False
    trainer, checkpoint = teacher.trainer(), file.with_suffix(".checkpoint")
    if checkpoint.exists():
        load_checkpoint(trainer, checkpoint)
    trainer.fit([now_and_then(student.config.train.checkpoint_seconds, lambda _: save_checkpoint(trainer, checkpoint))])
    teacher.finish()
    return teacher
