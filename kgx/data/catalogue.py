"""Finding a benchmark's files on disk, or downloading them."""

import logging
import os
import shutil
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from filelock import FileLock
from platformdirs import user_cache_path

from kgx.errors import UserError
from kgx.files import user_path

log = logging.getLogger(__name__)


def roots() -> list[Path]:
    """Where datasets are kept, in order of preference: `KGX_DATA`, an existing `./data`, and the user's cache."""
    chosen = [user_path(os.environ["KGX_DATA"])] if os.environ.get("KGX_DATA") else []
    return [*chosen, *([Path("data")] if Path("data").is_dir() else []), user_cache_path("kgx")]


def locate(name: str) -> Path | None:
    """The dataset's folder, in any letter case. Its files are taken as they are: checksums guard only downloads."""
    for root in filter(Path.is_dir, roots()):
        for folder in sorted(root.iterdir()):
            if folder.name.lower() == name and folder.is_dir() and any(folder.iterdir()):
                return folder
    return None


def fetch(name: str, url: str, files: Mapping[str, str], archive: bool = False) -> Path:
    """The dataset's folder, downloaded if need be. It appears only once all `files` match their checksums."""
    if found := locate(name):
        return found
    root = _writable_root()
    folder, staging = root / name, root / f".{name}.partial"
    with FileLock(root / f".{name}.lock"):
        if found := locate(name):
            return found
        log.info("Downloading %s to %s", name, folder)
        try:
            staging.mkdir(exist_ok=True)
            _download(url, files, archive, staging)
            staging.replace(folder)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            shutil.rmtree(staging, ignore_errors=True)
            raise UserError(
                f"Could not download {name}: {_reason(error)}.\nPut {', '.join(files)} from {url} in "
                f"{(roots()[0] / name).absolute()}, or set KGX_DATA to the folder that holds {name}/."
            ) from error
    return folder


def _writable_root() -> Path:
    for root in roots():
        if os.access(next(folder for folder in (root, *root.absolute().parents) if folder.exists()), os.W_OK):
            root.mkdir(parents=True, exist_ok=True)
            return root
    raise UserError("There is nowhere to save a download. Set KGX_DATA to a folder that you can write to.")


def _download(url: str, files: Mapping[str, str], archive: bool, staging: Path) -> None:
    import pooch  # slow to import, and seldom needed

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=20)
    if not archive:
        for file, checksum in files.items():
            pooch.retrieve(f"{url.rstrip('/')}/{file}", checksum, file, staging, downloader=downloader)
        return
    packed = Path(pooch.retrieve(url, None, "download.zip", staging, downloader=downloader))
    with zipfile.ZipFile(packed) as members:
        inside = {PurePosixPath(member).name: member for member in members.namelist()}
        for file, checksum in files.items():
            if file not in inside:
                raise FileNotFoundError(f"the archive has no {file}")
            with members.open(inside[file]) as source, (staging / file).open("wb") as target:
                shutil.copyfileobj(source, target)
            pooch.hashes.hash_matches(str(staging / file), checksum, strict=True)
    packed.unlink()


def _reason(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the connection failed"
    return "a file does not match its checksum" if isinstance(error, ValueError) else str(error)
