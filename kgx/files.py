"""Paths as users type them, and files that are whole or absent."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def user_path(text: str | os.PathLike[str]) -> Path:
    """The path with `~` expanded. Unlike pathlib, this takes a `~name` that is no user's as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def slug(*words: str) -> str:
    """A file name that needs no quoting."""
    return "-".join(re.sub(r"[^\w.+-]+", "_", word).strip("._")[:40] for word in words)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write to. It takes the place of `path` once it is safely on disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):  # the file that the user knows of
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
