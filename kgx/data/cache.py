"""Large graphs as they were parsed, so that reading one again takes a fraction of the time."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from kgx.config.dataset import DatasetConfig
from kgx.data.folders import data_files
from kgx.data.graph import Graph
from kgx.files import replacing

LARGE = 50_000_000  # bytes on disk
_KEPT = 3


def cached(place: Path, dataset: DatasetConfig, read: Callable[[], Graph]) -> Graph:
    """The key covers the files' content, the settings and the readers' source, so an entry cannot go stale."""
    files = data_files(place) if place.is_dir() else [place]
    if sum(file.stat().st_size for file in files) < LARGE:
        return read()
    key = hashlib.sha256(dataset.model_dump_json(exclude={"name", "path"}).encode())
    for file in (*files, *sorted(Path(__file__).parent.glob("*.py"))):
        with file.open("rb") as content:
            key.update(file.name.encode() + hashlib.file_digest(content, "sha256").digest())
    entry = user_cache_path("kgx") / "parsed" / f"{key.hexdigest()[:32]}.safetensors"
    with suppress(OSError, ValueError, KeyError, SafetensorError):
        arrays = load_file(entry)
        return Graph.unpack(json.loads(arrays.pop("names").tobytes()), arrays)
    if (graph := read()).is_matrix:  # which packing would forget
        return graph
    with suppress(OSError, SafetensorError):  # a cache that cannot be written is only slower
        entry.parent.mkdir(0o700, parents=True, exist_ok=True)
        for old in sorted(entry.parent.iterdir(), key=lambda file: -file.stat().st_mtime)[_KEPT - 1 :]:
            old.unlink()
        names, arrays = graph.pack()
        text = json.dumps(names).encode()
        with replacing(entry) as partial:
            save_file(arrays | {"names": np.frombuffer(text, np.uint8)}, partial)
    return graph
