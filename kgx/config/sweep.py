"""The settings of a sweep itself: its launcher, its search and its named grid."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from yaml import YAMLError

from kgx.config.compose import SWEEP_GROUPS, by_group, override, refuse_choices
from kgx.config.overrides import MOST_TRIALS, Settings, as_axis
from kgx.config.tree import choose, merge_files, read_option
from kgx.config.validation import Auto, Schema, validate
from kgx.errors import UserError
from kgx.files import user_path


class LocalLauncher(Schema):
    name: Literal["local"]
    workers: PositiveInt | Auto
    per_gpu: PositiveInt | Auto


class RayLauncher(Schema):
    name: Literal["ray"]
    address: str | None
    cpus: PositiveInt
    gpus: NonNegativeFloat | Auto
    retries: NonNegativeInt


class SlurmLauncher(Schema):
    name: Literal["slurm"]
    cluster: Literal["slurm", "local"]
    partition: str | None
    cpus: PositiveInt
    gpus: NonNegativeInt
    memory_gb: PositiveFloat | None
    minutes: PositiveInt
    parallel: PositiveInt
    sbatch: dict[str, str | int | bool]


class GridSearch(Schema):
    name: Literal["grid"]


class HalvingSearch(Schema):
    name: Literal["halving"]
    factor: Annotated[int, Field(ge=2)]
    rounds: PositiveInt


class TpeSearch(Schema):
    name: Literal["tpe"]
    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)]
    batch: PositiveInt
    seed: Annotated[int, Field(ge=0, lt=2**32)]


_SCHEMAS: dict[str, Any] = {
    "local": LocalLauncher,
    "ray": RayLauncher,
    "slurm": SlurmLauncher,
    "grid": GridSearch,
    "halving": HalvingSearch,
    "tpe": TpeSearch,
}


class SweepConfig(NamedTuple):
    launcher: LocalLauncher | RayLauncher | SlurmLauncher
    search: GridSearch | HalvingSearch | TpeSearch
    space: Settings  # the settings of the runs; those that vary are `Choices` or an `Interval`
    out: Path | None


def compose_sweep(settings: Settings) -> SweepConfig:
    settings = by_group(settings)
    grid = settings.pop("grid", None)
    refuse_choices({"grid": grid})
    if grid is not None:
        settings = _read_grid(str(grid)) | settings
    out = settings.pop("out", None)
    own = {key: settings.pop(key) for key in list(settings) if key.partition(".")[0] in SWEEP_GROUPS[:2]}
    refuse_choices(own | {"out": out})
    names = {group: own.pop(group, None) for group in SWEEP_GROUPS[:2]}
    choices = tuple(f"{group}={choose(group, name)}" for group, name in names.items() if name is not None)
    tree = override(merge_files("sweep", choices), own)
    launcher, search = (validate(_SCHEMAS[tree[group]["name"]], tree[group], f"{group}.") for group in names)
    return SweepConfig(launcher, search, settings, user_path(str(out)) if out else None)


def _read_grid(name: str) -> Settings:
    """A grid is a YAML file of settings, in which a list is the values to try."""
    try:
        own_file = name.endswith((".yaml", ".yml"))
        text = user_path(name).read_text("utf-8-sig") if own_file else read_option("grid", choose("grid", name))
        tree = OmegaConf.to_container(OmegaConf.create(text))
    except (OSError, ValueError, AssertionError, YAMLError, OmegaConfBaseException) as error:
        raise UserError(
            f"Cannot read the grid {name}: {' '.join(str(error).split()) or 'it holds no settings'}"
        ) from error
    if not isinstance(tree, dict):
        raise UserError(f"The grid {name} should have lines such as `model.dim: [64, 128]`.")
    settings = by_group({str(key): value for key, value in tree.items()})
    return {key: as_axis(key, value) for key, value in settings.items()}
