"""Finding a dataset's files in its folder."""

import re
from pathlib import Path

from kgx.data.cells import SUFFIXES, suffix_of
from kgx.errors import UserError


def data_files(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$")))
    return sorted(path for path in files if suffix_of(path) in SUFFIXES)


def _letters(stem: str) -> str:
    return re.sub(r"[-_ ]", "", stem.lower())


def find_file(folder: Path, *stems: str) -> Path | None:
    """The one file with one of these names, in any letter case and any format, with or without its underscores."""
    wanted = set(map(_letters, stems))
    found = [path for path in data_files(folder) if _letters(path.name.partition(".")[0]) in wanted]
    if len(found) > 1:
        raise UserError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one of them.")
    return found[0] if found else None


def need_file(folder: Path, *stems: str) -> Path:
    if file := find_file(folder, *stems):
        return file
    raise UserError(f"{folder} has no {stems[0]} file.")
