"""Weights and checkpoints, as safetensors."""

import json
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from kgx.files import replacing
from kgx.runs.folder import FORMAT_VERSION, check_version, reading
from kgx.training.loop import Fitter, Snapshot


def save_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with replacing(path) as partial:
        try:
            save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, partial, metadata)
        except SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from error


def save_checkpoint(trainer: Fitter, path: Path) -> None:
    tensors, progress = trainer.snapshot()
    save_tensors(path, tensors, {"format_version": str(FORMAT_VERSION), "progress": json.dumps(progress)})


def load_checkpoint(trainer: Fitter, path: Path) -> None:
    with reading(path, "Delete it to train this run from the start."):
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
        check_version(int(metadata["format_version"]), path)
        trainer.restore(Snapshot(load_file(path), json.loads(metadata["progress"])))
