"""From settings to a validated config: Hydra picks and merges the files, then single values are laid over them."""

import copy
import functools
import re
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import compose as hydra_compose
from hydra import initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from kgx.config.overrides import Choices, Interval, Settings, flatten
from kgx.config.schema import Config, validate
from kgx.errors import UserError, suggest
from kgx.files import user_path

GROUPS = ("dataset", "model", "evaluator", "recipe")
SWEEP_GROUPS = ("launcher", "search", "grid")
_OWN_DATA = "_folder"


@functools.cache
def options(group: str) -> list[str]:
    """The names in a folder of the config tree."""
    folder = files("kgx.conf").joinpath(*group.split("/"))
    names = [entry.name for entry in folder.iterdir()] if folder.is_dir() else []
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml") and name[0] != "_")


def read_option(group: str, name: str) -> str:
    """The text of one file of the config tree."""
    return files("kgx.conf").joinpath(*group.split("/"), f"{name}.yaml").read_text(encoding="utf-8")


def describe(group: str, name: str) -> str:
    """The first comment of an option's file, after the command that opens it."""
    comments = [line[2:] for line in read_option(group, name).splitlines() if line.startswith("# ")]
    return next((comment for comment in comments if not comment.startswith(("@package", "kgx "))), "")


def _match(group: str, name: object) -> str | None:
    def letters(text: object) -> str:
        return re.sub(r"[-_ ]", "", str(text).lower())

    return next((option for option in options(group) if letters(option) == letters(name)), None)


def choose(group: str, name: object) -> str:
    """The option of that name, in any letter case and with or without its hyphens."""
    if option := _match(group, name):
        return option
    advice = suggest(str(name), options(group))
    raise UserError(f"Unknown {group} {name!r}. {advice}{' Or give the path of a folder.' * (group == 'dataset')}")


@functools.cache
def merge_files(root: str, choices: tuple[str, ...]) -> dict[str, Any]:
    outer = GlobalHydra.instance().hydra  # the caller may be a Hydra program itself
    GlobalHydra.instance().clear()
    try:
        with initialize_config_module("kgx.conf", version_base="1.3"):
            merged = hydra_compose(root, list(choices))
    finally:
        GlobalHydra.instance().hydra = outer
    return _plain(merged)


@functools.cache
def _defaults(choices: tuple[str, ...]) -> dict[str, Any]:
    """The chosen files, then what the recipe has for the dataset, for the model and for the pair."""
    tree = merge_files("config", choices)
    dataset, model, folder = tree["dataset"]["name"], tree["model"]["name"], f"recipe/{tree['recipe']}"
    for name in dataset, model, f"{model}-{dataset}":
        if name in options(folder):
            tree = override(tree, _plain(OmegaConf.create(read_option(folder, name))))
    return tree


def refuse_choices(settings: Settings) -> None:
    for key, value in settings.items():
        if isinstance(value, Choices | Interval):
            raise UserError(f"{key} takes one value here. Try several with `kgx sweep`; write a list as [a,b].")


def by_group(settings: Settings) -> Settings:
    """Flat settings, in which `model.name` is written `model`. Beside a dataset, `dataset.name` is only its label."""
    flat = flatten(settings)
    labelled = "dataset" in flat or "dataset.path" in flat
    groups = {f"{group}.name": group for group in GROUPS + SWEEP_GROUPS if not (group == "dataset" and labelled)}
    return {groups.get(key, key): value for key, value in flat.items()}


def compose(settings: Settings) -> Config:
    """The config that these settings ask for."""
    values = by_group(settings)
    refuse_choices(values)
    for key in values:
        if key.partition(".")[0] in SWEEP_GROUPS:
            raise UserError(f"{key} is a setting of `kgx sweep`, not of a single run.")
    names = {group: values.pop(group, None) for group in GROUPS}
    dataset = names["dataset"] if names["dataset"] is not None else values.get("dataset.path")
    choices = []
    if dataset is not None and (names["dataset"] is None or _is_path(dataset)):
        folder = user_path(dataset)
        values = {"dataset.path": str(dataset), "dataset.name": folder.resolve().name or "graph"} | values
        names["dataset"] = None
        choices.append(f"dataset={_OWN_DATA}")
    choices += [f"{group}={choose(group, name)}" for group, name in names.items() if name is not None]
    paths = {
        key: str(values.pop(key)) for key in ("out", "dataset.path", "dataset.name") if values.get(key) is not None
    }
    # A length given on its own replaces the recipe's, whichever of the two keys that used.
    if values.get("train.max_steps") or values.get("train.epochs", "auto") != "auto":
        values = {"train.epochs": "auto", "train.max_steps": None} | values
    tree = _interpolate(override(_defaults(tuple(choices)), values))
    return validate(Config, override(tree, paths))  # last, since a path may hold ${


def _is_path(dataset: Any) -> bool:
    if not isinstance(dataset, str) or not dataset or _match("dataset", dataset):
        return isinstance(dataset, Path)
    return Path(dataset).name != dataset or user_path(dataset).exists() or "." in dataset


def override(tree: dict[str, Any], values: Settings) -> dict[str, Any]:
    """A copy of the tree with the values laid over it."""
    tree = copy.deepcopy(tree)
    for key, value in flatten(values).items():
        _put(tree, key, value)
    return tree


def _interpolate(tree: dict[str, Any]) -> dict[str, Any]:
    if "${" not in repr(tree):
        return tree
    try:
        resolved = _plain(OmegaConf.create(tree), resolve=True)
    except OmegaConfBaseException as error:
        raise UserError(f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}") from error
    values = flatten(resolved)
    for key, written in flatten(tree).items():
        if values.get(key) == "auto" != written:
            raise UserError(f"{key}={written} refers to a setting that is auto. Give that setting a value too.")
    return resolved


def _plain(node: Any, resolve: bool = False) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node, resolve=resolve))


def _put(tree: dict[str, Any], key: str, value: Any) -> None:
    *sections, name = key.split(".", 3) if key.startswith("dataset.download.files.") else key.split(".")
    for section in sections:
        if not isinstance(tree.get(section), dict):
            tree[section] = {}
        tree = tree[section]
    tree[name] = value


def to_yaml(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)


def from_yaml(text: str) -> Config:
    """A stored config, read as plain data: nothing in it is interpolated, imported or run."""
    return validate(Config, yaml.safe_load(text))
