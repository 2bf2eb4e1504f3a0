"""From settings to a validated config: Hydra picks and merges the files, then single values are laid over them."""

import copy
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from kgx.config.dataset import DatasetConfig
from kgx.config.overrides import Choices, Interval, Settings, flatten
from kgx.config.schema import Config, validate_config
from kgx.config.tree import as_plain, by_folders, choose, find_option, merge_files, option, options
from kgx.config.validation import validate
from kgx.errors import UserError
from kgx.files import user_path

GROUPS = ("dataset", "task", "model", "evaluator", "recipe")
SWEEP_GROUPS = ("launcher", "search", "grid")
_DEFAULT_DATASET, _OWN_DATA = "family", "_own"


@by_folders
def _defaults(**names: str) -> dict[str, Any]:
    """The chosen files, then what the recipe has for the task, the dataset, the model and the pair."""
    tree = merge_files("config", tuple(f"{group}={name}" for group, name in names.items()))
    dataset, model = names["dataset"], names["model"]
    like = option("model", model).get("about", {}).get("like")
    for task in filter(None, [tree["about"].get("extends"), names["task"]]):
        folder = f"recipe/{names['recipe']}/{task}"
        for name in "default", dataset, like, f"{like}-{dataset}", model, f"{model}-{dataset}":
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
    link_model: str | None = None  # if not the one for sparse graphs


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
    purpose = Purpose(dataset.task, dataset.evaluator, dataset.model) if dataset.task else inspect(dataset)
    tree = _defaults(**_completed(names, purpose, dataset.name))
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
    model = names.get("model", (task == "link_prediction" and purpose.link_model) or about["model"])
    if task == "clustering" and "task" not in names and task not in tasks_of(model):
        return _completed(names, Purpose("confidence"), dataset)  # a matrix's cells, as facts with their values
    if task not in tasks_of(model):
        fitting = ", ".join(name for name in options("model") if task in tasks_of(name))
        raise UserError(f"model={model} does not do the {task} task, which {dataset} is for. Choose from: {fitting}.")
    evaluator = (task == purpose.task and purpose.evaluator) or about["evaluator"]
    return {"task": task, "model": model, "evaluator": evaluator, "recipe": "fast"} | names


def tasks_of(model: str) -> list[str]:
    return option("model", model).get("about", {}).get("tasks", ["link_prediction", "confidence"])


def _is_path(dataset: Any) -> bool:
    if not isinstance(dataset, str) or not dataset or find_option("dataset", dataset):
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
        resolved = as_plain(OmegaConf.create(tree), resolve=True)
    except OmegaConfBaseException as error:
        raise UserError(f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}") from error
    values = flatten(resolved)
    for key, written in flatten(tree).items():
        if values.get(key) == "auto" != written:
            raise UserError(f"{key}={written} refers to a setting that is auto. Give that setting a value too.")
    return resolved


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
