"""A paper's table: the runs behind its rows, and the published figures that they stand beside."""

from typing import Any, NamedTuple

from pydantic import ConfigDict, Field

from kgx.config.compose import by_group
from kgx.config.overrides import Choices, Settings, spell
from kgx.config.tree import choose, option
from kgx.config.validation import Schema, validate


class Published(Schema):
    """Further keys are metrics."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float] = Field(init=False)

    source: str


class Entry(Schema):
    settings: dict[str, Any] | None = None  # without them, the row is published figures alone
    published: dict[str, Published] = Field(default={})  # by dataset


class Line(NamedTuple):
    """One row of a table on one dataset."""

    dataset: str
    name: str
    metrics: list[str]
    settings: Settings | None
    published: Published | None


class PaperTable(Schema):
    note: str = ""
    settings: dict[str, Any] = Field(default={})  # of every row
    datasets: dict[str, list[str]] = Field(min_length=1)  # with the metrics that each shows
    rows: dict[str, Entry] = Field(default={})
    curves: dict[str, list[float | int]] = Field(default={})  # by setting: a row for each value, and a plot
    plots_distances: bool = False

    def lines(self) -> list[Line]:
        points = {spell(key, value): Entry(settings={key: value}) for key in self.curves for value in self.curves[key]}
        return [
            Line(
                dataset,
                name,
                metrics,
                None if entry.settings is None else by_group({"dataset": dataset} | self.settings | entry.settings),
                entry.published.get(dataset),
            )
            for dataset, metrics in self.datasets.items()
            for name, entry in (self.rows | points).items()
            if entry.settings is not None or dataset in entry.published
        ]

    def including(self, datasets: list[str], models: list[str]) -> PaperTable:
        """With these too, where it lacks them. They get no published figures."""
        has = {line.settings.get("model") for line in self.lines() if line.settings}
        rows = {name: Entry(settings={"model": name}) for name in models if name not in has}
        others = {name: next(iter(self.datasets.values())) for name in datasets if name not in self.datasets}
        return self.model_copy(update={"datasets": self.datasets | others, "rows": self.rows | rows})


def read_table(name: str) -> PaperTable:
    return validate(PaperTable, option("table", choose("table", name)), f"table {name}: ")


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Choices) else [] if value is None else [value]
