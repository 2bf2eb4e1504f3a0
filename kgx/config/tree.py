"""The files of `conf/` and of the user's own config folders, and Hydra's merging of them."""

import functools
import json
import os
import re
from collections.abc import Callable
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import compose as hydra_compose
from hydra import initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from kgx.errors import UserError, suggest
from kgx.files import user_path

SEARCH_PATH = "KGX_CONF"


def _own_folders() -> tuple[Path, ...]:
    """The user's config folders, which are laid out as `conf/` is. They add options, and replace none."""
    folders = tuple(user_path(name).absolute() for name in os.environ.get(SEARCH_PATH, "").split(os.pathsep) if name)
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"The config folder {folder} does not exist.")
    return folders


def by_folders[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """As `functools.cache`, for as long as the config folders are the same."""
    remembered = functools.cache(lambda _, *arguments, **keywords: function(*arguments, **keywords))
    return functools.wraps(function)(
        lambda *rest, **keywords: remembered(os.environ.get(SEARCH_PATH), *rest, **keywords)
    )


@by_folders
def _files(group: str) -> dict[str, Traversable]:
    folders = [root.joinpath(*group.split("/")) for root in (*reversed(_own_folders()), files("kgx.conf"))]
    entries = (entry for folder in folders if folder.is_dir() for entry in folder.iterdir())
    return {entry.name.removesuffix(".yaml"): entry for entry in entries if entry.name.endswith(".yaml")}


def options(group: str) -> list[str]:
    """The names in a folder of the config tree."""
    return sorted(name for name in _files(group) if name[0] not in "_.")


def read_option(group: str, name: str) -> str:
    """The text of one file of the config tree."""
    return _files(group)[name].read_text(encoding="utf-8-sig")


def describe(group: str, name: str) -> str:
    """The first comment of an option's file, after the command that opens it."""
    comments = [line[2:] for line in read_option(group, name).splitlines() if line.startswith("# ")]
    return next((comment for comment in comments if not comment.startswith(("@package", "kgx "))), "")


def find_option(group: str, name: object) -> str | None:
    def letters(text: object) -> str:
        return re.sub(r"[-_ ]", "", str(text).lower())

    return next((known for known in options(group) if letters(known) == letters(name)), None)


def choose(group: str, name: object) -> str:
    """The option of that name, in any letter case and with or without its hyphens."""
    if known := find_option(group, name):
        return known
    advice = suggest(str(name), options(group))
    raise UserError(
        f"Unknown {group} {name!r}. {advice}{' Or give the path of a file or a folder.' * (group == 'dataset')}"
    )


@by_folders
def merge_files(root: str, choices: tuple[str, ...]) -> dict[str, Any]:
    outer = GlobalHydra.instance().hydra  # the caller may be a Hydra program itself
    GlobalHydra.instance().clear()
    folders = [f"file://{folder}" for folder in _own_folders()]
    try:
        with initialize_config_module("kgx.conf", version_base="1.3"):
            merged = hydra_compose(root, [*choices, f"hydra.searchpath={json.dumps(folders, ensure_ascii=False)}"])
    except HydraException as error:
        raise UserError(f"Cannot compose {' '.join(choices)}: {str(error).splitlines()[0]}") from error
    finally:
        GlobalHydra.instance().hydra = outer
    return as_plain(merged)


@by_folders
def option(group: str, name: str) -> dict[str, Any]:
    """The values in one file of the config tree. They are shared, so do not change them."""
    try:
        return as_plain(OmegaConf.create(read_option(group, name)))
    except (yaml.YAMLError, OmegaConfBaseException, UnicodeError) as error:
        raise UserError(f"Cannot read {_files(group)[name]}: {' '.join(str(error).split())}") from error


def as_plain(node: Any, resolve: bool = False) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node, resolve=resolve))
