"""Finding a benchmark's files on disk, or downloading them."""

import hashlib
import logging
import os
import shutil
import sys
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from filelock import FileLock
from platformdirs import user_cache_path

from kgx.config.dataset import Download
from kgx.errors import UserError
from kgx.files import slug, user_path

log = logging.getLogger(__name__)


def roots() -> list[Path]:
    """Where datasets are kept, in order of preference: `KGX_DATA`, an existing `./data`, and the user's cache."""
    chosen = [user_path(os.environ["KGX_DATA"])] if os.environ.get("KGX_DATA") else []
    return [*chosen, *([Path("data")] if Path("data").is_dir() else []), user_cache_path("kgx")]


def locate(*names: str) -> Path | None:
    """The first folder under a root with one of these relative paths, in any letter case.

    Its files are taken as they are: checksums guard only downloads.
    """
    for root in filter(Path.is_dir, roots()):
        for name in names:
            folders = [root]
            for part in name.lower().split("/"):
                folders = [f for outer in folders for f in outer.iterdir() if f.name.lower() == part and f.is_dir()]
            if found := next((folder for folder in sorted(folders) if any(folder.iterdir())), None):
                return found
    return None


def fetch(name: str, place: str, download: Download) -> Path:
    """The dataset's folder, downloaded to `place` if need be. It appears only once all files match their checksums."""
    if found := locate(place, name):
        return found
    root = _writable_root()
    folder, staging = root / place, root / f".{slug(name)}.partial"
    with FileLock(root / f".{slug(name)}.lock"):
        if found := locate(place):
            return found
        log.info("Downloading %s to %s", name, folder)
        try:
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            _download(download, staging)
            folder.parent.mkdir(parents=True, exist_ok=True)
            staging.replace(folder)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            shutil.rmtree(staging, ignore_errors=True)
            files = ", ".join(list(download.files)[:8]) + " and the rest" * (len(download.files) > 8)
            raise UserError(
                f"Could not download {name}: {_reason(error)}.\nPut {files} from {download.url} in "
                f"{(roots()[0] / place).absolute()}, or set KGX_DATA to the folder that holds {place}/."
            ) from error
    return folder


def _writable_root() -> Path:
    for root in roots():
        if os.access(next(folder for folder in (root, *root.absolute().parents) if folder.exists()), os.W_OK):
            root.mkdir(parents=True, exist_ok=True)
            return root
    raise UserError("There is nowhere to save a download. Set KGX_DATA to a folder that you can write to.")


def _download(download: Download, staging: Path) -> None:
    import pooch  # slow to import, and seldom needed

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=20)
    for file in download.files:
        (staging / file).parent.mkdir(parents=True, exist_ok=True)
    if download.archive:
        packed = Path(pooch.retrieve(download.url, download.checksum, "download.zip", staging, downloader=downloader))
        _unpack(packed, download.files, staging)
    for file, checksum in download.files.items():
        if not download.archive:
            address = download.elsewhere.get(file, f"{download.url.rstrip('/')}/{file}")
            pooch.retrieve(address, None, file, staging, downloader=downloader)
        if checksum:
            _check(staging / file, checksum)


def _unpack(packed: Path, files: Iterable[str], staging: Path) -> None:
    with zipfile.ZipFile(packed) as members:
        inside = {PurePosixPath(member).name: member for member in members.namelist()}
        for file in files:
            if file not in inside:
                raise FileNotFoundError(f"the archive has no {file}")
            with members.open(inside[file]) as source, (staging / file).open("wb") as target:
                shutil.copyfileobj(source, target)
    packed.unlink()


def _check(file: Path, checksum: str) -> None:
    """A checksum is `ALGORITHM:HEX`. For some public files only the id that git gives them is known."""
    (algorithm, _, wanted), content = checksum.partition(":"), file.read_bytes()
    if algorithm == "git":
        algorithm, content = "sha1", b"blob %d\0" % len(content) + content
    if hashlib.new(algorithm, content, usedforsecurity=False).hexdigest() != wanted.lower():
        raise ValueError(f"{file.name} does not match its checksum")


def _reason(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the connection failed"
    return "a file does not match its checksum" if isinstance(error, ValueError) else str(error)
