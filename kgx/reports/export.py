"""A run's vectors and tables, in the formats that other programs read."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, parquet

from kgx.errors import UserError, suggest
from kgx.files import replacing, write_text
from kgx.reports.formats import Table, printable, to_csv
from kgx.runs.stored import Run
from kgx.tasks.base import Vectors

_MARK = ".kgx-export"  # lists the files that an export wrote here, which the next may replace
_BLOCK = 1 << 20  # numbers that are spelt out at a time

Writer = Callable[[Vectors, Path], None]


def _numpy(vectors: Vectors, path: Path) -> None:
    with path.open("wb") as file:
        np.savez(file, names=np.array(vectors.names, str), vectors=vectors.matrix)


def _parquet(vectors: Vectors, path: Path) -> None:
    rows = pa.FixedSizeListArray.from_arrays(vectors.matrix.ravel(), vectors.matrix.shape[1])
    parquet.write_table(pa.table({"name": vectors.names, "vector": rows}), path)


def _numbers(matrix: np.ndarray, separator: str) -> Iterator[str]:
    """A line a row, in the fewest digits that give each number back exactly."""
    for block in np.array_split(matrix, matrix.size // _BLOCK + 1):
        starts = np.arange(len(block) + 1) * matrix.shape[1]
        rows = pa.ListArray.from_arrays(starts, pa.array(block.ravel()).cast(pa.string()))
        yield from (f"{line}\n" for line in compute.binary_join(rows, separator).to_pylist())


def _word2vec(vectors: Vectors, path: Path) -> None:
    """The format has no quoting, so spaces become underscores, and are doubled until no two names are the same."""
    taken = set(vectors.names)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"{len(vectors.names)} {vectors.matrix.shape[1]}\n")
        for name, numbers in zip(vectors.names, _numbers(vectors.matrix, " "), strict=True):
            word = re.sub(r"\s", "_", name)
            while word != name and word in taken:
                word = word.replace("_", "__", 1)
            taken.add(word)
            file.write(f"{word} {numbers}")


def _projector(vectors: Vectors, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(_numbers(vectors.matrix, "\t"))


def _projector_names(vectors: Vectors, path: Path) -> None:
    path.write_text("".join(f"{printable(name)}\n" for name in vectors.names), encoding="utf-8", newline="")


FORMATS: dict[str, dict[str, Writer]] = {
    "numpy": {".npz": _numpy},
    "parquet": {".parquet": _parquet},
    "word2vec": {".word2vec.txt": _word2vec},
    "projector": {".projector.tsv": _projector, ".projector-names.txt": _projector_names},
}


def export_run(run: Run, folder: Path, formats: Sequence[str] | None = None) -> list[Path]:
    """Each set of vectors in each format, and each table as CSV and Parquet."""
    writers: dict[str, Writer] = {}
    for name in formats or FORMATS:
        if name.lower() not in FORMATS:
            raise UserError(f"Unknown format {name!r}. {suggest(name, FORMATS)}")
        writers |= FORMATS[name.lower()]
    parts = run.task.export()
    files = {
        folder / f"{stem}{suffix}": (part, suffix)
        for stem, part in parts.items()
        for suffix in (writers if isinstance(part, Vectors) else (".csv", ".parquet"))
    }
    ours = set((folder / _MARK).read_text("utf-8").splitlines()) if (folder / _MARK).exists() else set()
    for file in files:
        if file.exists() and file.name not in ours:
            raise UserError(
                f"{folder} has a {file.name} that kgx did not write, and would replace. Choose another folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / _MARK, "\n".join(sorted(ours | {file.name for file in files})))
    for file, (part, suffix) in files.items():
        with replacing(file) as partial:
            if isinstance(part, Vectors):
                writers[suffix](part, partial)
            elif suffix == ".csv":
                partial.write_text(to_csv(Table(part)), encoding="utf-8", newline="")
            else:
                Table(part).frame().to_parquet(partial)
    return list(files)
