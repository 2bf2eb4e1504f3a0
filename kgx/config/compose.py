"""From settings to a validated config: Hydra picks and merges the files, then single values are laid over them."""

import copy
import functools
import json
import os
import re
from collections.abc import Callable
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, NamedTuple, cast

import yaml
from hydra import compose as hydra_compose
from hydra import initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from kgx.config.dataset import DatasetConfig
from kgx.config.overrides import Choices, Interval, Settings, flatten
from kgx.config.schema import Config, validate_config
from kgx.config.validation import validate
from kgx.errors import UserError, suggest
from kgx.files import user_path

GROUPS = ("dataset", "task", "model", "evaluator", "recipe")
SWEEP_GROUPS = ("launcher", "search", "grid")
SEARCH_PATH = "KGX_CONF"
_DEFAULT_DATASET, _OWN_DATA = "family", "_own"


def _own_folders() -> tuple[Path, ...]:
    """The user's config folders, which are laid out as `conf/` is. They add options, and replace none."""
    folders = tuple(user_path(name).absolute() for name in os.environ.get(SEARCH_PATH, "").split(os.pathsep) if name)
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"The config folder {folder} does not exist.")
    return folders


def _cached[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """As `functools.cache`, for as long as the config folders are the same."""
    by_folders = functools.cache(lambda _, *arguments, **keywords: function(*arguments, **keywords))
    return functools.wraps(function)(
        lambda *rest, **keywords: by_folders(os.environ.get(SEARCH_PATH), *rest, **keywords)
    )


@_cached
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


def _match(group: str, name: object) -> str | None:
    def letters(text: object) -> str:
        return re.sub(r"[-_ ]", "", str(text).lower())

    return next((known for known in options(group) if letters(known) == letters(name)), None)


def choose(group: str, name: object) -> str:
    """The option of that name, in any letter case and with or without its hyphens."""
    if known := _match(group, name):
        return known
    advice = suggest(str(name), options(group))
    raise UserError(
        f"Unknown {group} {name!r}. {advice}{' Or give the path of a file or a folder.' * (group == 'dataset')}"
    )


@_cached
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
    return _plain(merged)


@_cached
def option(group: str, name: str) -> dict[str, Any]:
    """The values in one file of the config tree. They are shared, so do not change them."""
    try:
        return _plain(OmegaConf.create(read_option(group, name)))
    except (yaml.YAMLError, OmegaConfBaseException, UnicodeError) as error:
        raise UserError(f"Cannot read {_files(group)[name]}: {' '.join(str(error).split())}") from error


@_cached
def _defaults(**names: str) -> dict[str, Any]:
    """The chosen files, then what the recipe has for the task, the dataset, the model and the pair."""
    tree = merge_files("config", tuple(f"{group}={name}" for group, name in names.items()))
    dataset, model = names["dataset"], names["model"]
    for task in filter(None, [tree["about"].get("extends"), names["task"]]):
        folder = f"recipe/{names['recipe']}/{task}"
        for name in (
            "default",
            dataset,
            option("model", model).get("about", {}).get("like"),
            model,
            f"{model}-{dataset}",
        ):
            if name in options(folder):
                tree = override(tree, option(folder, name))
    return {key: value for key, value in tree.items() if key != "about"}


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


class Purpose(NamedTuple):
    """What a dataset is for."""

    task: str
    evaluator: str | None = None  # if not the task's own
    model: str | None = None  # likewise


def compose(
    settings: Settings, inspect: Callable[[DatasetConfig], Purpose] = lambda _: Purpose("link_prediction")
) -> Config:
    """The config that these settings ask for. `inspect` is asked about a dataset that does not name its task."""
    values = by_group(settings)
    refuse_choices(values)
    for key in values:
        if key.partition(".")[0] in SWEEP_GROUPS:
            raise UserError(f"{key} is a setting of `kgx sweep`, not of a single run.")
    names = {group: choose(group, name) for group in GROUPS[1:] if (name := values.pop(group, None)) is not None}
    names["dataset"], dataset = _dataset(values)
    values = {key: value for key, value in values.items() if key.partition(".")[0] != "dataset"}
    out = values.pop("out", None)
    tree = _defaults(
        **_completed(
            names,
            Purpose(dataset.task, dataset.evaluator, dataset.model) if dataset.task else inspect(dataset),
            dataset.name,
        )
    )
    # A length given on its own replaces the recipe's, whichever of the two keys that used.
    if "max_steps" in tree["train"] and (values.get("train.max_steps") or values.get("train.epochs", "auto") != "auto"):
        values = {"train.epochs": "auto", "train.max_steps": None} | values
    tree = _interpolate(override(tree, values))
    # These come last, since a path may hold ${
    config = validate_config(tree | {"dataset": dataset.model_dump(), "out": None if out is None else str(out)})
    metric = config.evaluator.default_metric if config.train.metric == "auto" else config.train.metric
    return config.with_values(train={"metric": metric})


def compose_dataset(settings: Settings) -> DatasetConfig:
    return _dataset(by_group(settings))[1]


def _dataset(values: Settings) -> tuple[str, DatasetConfig]:
    """The dataset's file in the config tree, and its settings."""
    given = {key.removeprefix("dataset."): value for key, value in values.items() if key.startswith("dataset.")}
    given |= {key: str(given[key]) for key in ("path", "name") if given.get(key) is not None}
    if "download.url" in given:  # a mirror has all the files
        given = {"download.elsewhere": {}} | given
    named = values.get("dataset")
    path = given.get("path") if named is None else named if _is_path(named) else None
    if path is None:
        file = choose("dataset", _DEFAULT_DATASET if named is None else named)
    else:
        place = user_path(path).resolve()
        label = place.name.partition(".")[0] if place.is_file() else place.name
        file, given = _OWN_DATA, {"path": str(path), "name": label or "graph"} | given
    return file, validate(DatasetConfig, override(option("dataset", file), given), "dataset.")


def _completed(names: dict[str, str], purpose: Purpose, dataset: str) -> dict[str, str]:
    """A choice for every group. The data decides the task, and the task the model and the evaluator."""
    is_clustered = "model" in names and tasks_of(names["model"]) == ["clustering"] and purpose.task != "alignment"
    task = names.get("task", "clustering" if is_clustered else purpose.task)
    about = option("task", task)["about"]
    purpose = purpose if task == purpose.task else Purpose(task)
    model = names.get("model", purpose.model or about["model"])
    if task == "clustering" and "task" not in names and task not in tasks_of(model):
        return _completed(names, Purpose("confidence"), dataset)  # a matrix's cells, as facts with their values
    if task not in tasks_of(model):
        fitting = ", ".join(name for name in options("model") if task in tasks_of(name))
        raise UserError(f"model={model} does not do the {task} task, which {dataset} is for. Choose from: {fitting}.")
    evaluator = purpose.evaluator or about["evaluator"]
    return {"task": task, "model": model, "evaluator": evaluator, "recipe": "fast"} | names


def tasks_of(model: str) -> list[str]:
    return option("model", model).get("about", {}).get("tasks", ["link_prediction", "confidence"])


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
    *sections, name = key.split(".", 2) if re.match(r"download\.(files|elsewhere)\.", key) else key.split(".")
    for section in sections:
        if not isinstance(tree.get(section), dict):
            tree[section] = {}
        tree = tree[section]
    tree[name] = value


def to_yaml(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def from_yaml(text: str) -> Config:
    """A stored config, read as plain data: nothing in it is interpolated, imported or run."""
    return validate_config(yaml.safe_load(text))
