"""The settings of a dataset: where it is, how it is read, and how it is split."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from kgx.config.validation import Auto, Schema

TaskName = Literal["link_prediction", "confidence", "alignment", "clustering"]
Inside = Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$")]
"""A relative path that cannot leave its folder."""

Fraction = Annotated[float, Field(gt=0, lt=1)]


class Download(Schema):
    url: str
    files: dict[Inside, str | None]  # each with its checksum, unless the archive's covers it
    elsewhere: dict[Inside, str] = Field(default_factory=dict)  # the whole addresses of files that are not under `url`
    archive: bool = False
    checksum: str | None = None  # of the archive


class Synthetic(Schema):
    families: Annotated[int, Field(ge=1, le=1_000_000)]
    seed: NonNegativeInt


class DatasetConfig(Schema):
    name: str
    task: TaskName | None = None  # what a benchmark is for; a user's files show it themselves
    evaluator: str | None = None  # and how it is judged, if not as its task is by default
    model: str | None = None  # likewise
    path: str | None = None
    folder: Inside | None = None  # under the data root, if that is not the name

    encoding: str = "utf-8"
    columns: Annotated[list[str | PositiveInt], Field(min_length=3, max_length=4)] | None = None
    rescale: Literal["minmax", "log"] | tuple[float, float] | None = None

    unseen: Literal["keep", "drop", "error"] = "keep"  # held-out facts about an entity that train lacks
    holdout: Annotated[float, Field(gt=0, le=0.25)] | Auto = "auto"
    seed_ratio: Fraction | None = None
    fold: PositiveInt = 1
    split_seed: Annotated[int, Field(ge=0, lt=2**63)] = 0

    download: Download | None = None
    synthetic: Synthetic | None = None
    sha256: str | None = None

    @property
    def is_synthetic(self) -> bool:
        return self.synthetic is not None and not self.path

    @property
    def label(self) -> str:
        return f"{self.name} (synthetic)" if self.is_synthetic else self.name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        try:
            b"    ".decode(self.encoding, "ignore")
        except LookupError:
            raise ValueError(f"dataset.encoding: there is no text encoding called {self.encoding!r}") from None
        if isinstance(self.rescale, tuple) and self.rescale[0] == self.rescale[1]:
            raise ValueError("dataset.rescale needs two different values, those that stand for 0 and for 1")
        return self
