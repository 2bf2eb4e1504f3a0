"""Weights and checkpoints, as safetensors."""

import json
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from kgx.files import replacing
from kgx.runs.folder import FORMAT_VERSION, check_version, reading
from kgx.training.loop import Snapshot, Trainer


def _save(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with replacing(path) as partial:
        try:
            save_file({name: tensor for name, tensor in tensors.items() if tensor.numel()}, partial, metadata)
        except SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from error


def save_weights(model: nn.Module, path: Path) -> None:
    _save(path, model.state_dict())


def load_weights(model: nn.Module, path: Path) -> None:
    with reading(path):
        model.load_state_dict(load_file(path))


def save_checkpoint(trainer: Trainer, path: Path) -> None:
    tensors, progress = trainer.snapshot()
    _save(path, tensors, {"format_version": str(FORMAT_VERSION), "progress": json.dumps(progress)})


def load_checkpoint(trainer: Trainer, path: Path) -> None:
    with reading(path, "Delete it to train this run from the start."):
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
        check_version(int(metadata["format_version"]), path)
        trainer.restore(Snapshot(load_file(path), json.loads(metadata["progress"])))
