"""What every kind of dataset has: names, arrays of ids, and a hash of both."""

import hashlib
import json
from collections.abc import Sized
from functools import cached_property
from typing import Any, Self

import numpy as np

Arrays = dict[str, np.ndarray]


class Dataset:
    def pack(self) -> tuple[dict[str, Any], Arrays]:
        """All of it, as what JSON can hold and as arrays of int64 and float32."""
        raise NotImplementedError

    @classmethod
    def unpack(cls, names: dict[str, Any], arrays: Arrays) -> Self:
        """The inverse of `pack`. The kernels index without checks, so it raises ValueError for an id out of range."""
        raise NotImplementedError

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever the layout of the files it came from."""
        names, arrays = self.pack()
        shapes = {key: array.shape for key, array in arrays.items()}
        digest = hashlib.sha256(json.dumps([names, shapes], sort_keys=True).encode())
        for key in sorted(arrays):
            digest.update(np.ascontiguousarray(arrays[key], "<f4" if arrays[key].dtype.kind == "f" else "<i8").data)
        return digest.hexdigest()


class Numbering(dict[str, int]):
    """Gives each name the next number when it is first asked for."""

    def __missing__(self, name: str) -> int:
        number = self[name] = len(self)
        return number


def section(arrays: Arrays, prefix: str) -> Arrays:
    return {key.removeprefix(f"{prefix}."): array for key, array in arrays.items() if key.startswith(f"{prefix}.")}


def within(ids: np.ndarray, *columns: Sized) -> np.ndarray:
    """The [n, columns] ids, if each is a place in its column's list."""
    if ids.dtype != np.int64 or ids.shape[1:] != (len(columns),) or ((ids < 0) | (ids >= [*map(len, columns)])).any():
        raise ValueError("an id is out of range")
    return ids
