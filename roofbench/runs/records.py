"""The JSON records that a run stores, and what makes each valid."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from roofbench.errors import RoofbenchError
from roofbench.files import read_record

Role = Literal["paper", "extra", "control", "external"]
Amount = Annotated[float, Field(ge=-1e-3, le=1e15)]  # rounding can take a FID of 0 just below it
Share = Annotated[float, Field(ge=0, le=1)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class DatasetInfo(_Record):
    name: str
    label: str
    synthetic: bool
    credit: str | None = None
    roofs: NonNegativeInt = Field(validation_alias=AliasChoices("roofs", "plans"))
    digest: str


class Split(_Record):
    """split.json. `train`, `test` and `fresh` are numbers of roofs."""

    name: str = Field(alias="split")
    seed: int
    train: NonNegativeInt
    test: NonNegativeInt
    fresh: NonNegativeInt = 0
    held_out_count: int | None = None
    dataset: DatasetInfo


class Training(_Record):
    """run.json."""

    method: str
    label: str
    role: Role
    budget: str
    steps: NonNegativeInt | None = None
    shortened: bool
    seed: int
    settings: dict[str, Any] = {}
    train_seconds: Amount | None = None
    shared_with: NonNegativeInt = 0
    hardware: str | None = None
    commit: str | None = None
    dataset_digest: str | None = None
    digest: str | None = None


class Sampling(_Record):
    """samples.json."""

    requested: NonNegativeInt
    delivered: NonNegativeInt
    drawn: NonNegativeInt | None = None
    redrawn_share: Share | None = None
    seed: int | None = None
    primitives: int | None = None
    run_digest: str | None = None
    digest: str | None = None
    count_shares: dict[str, Share] = {}


class About(_Record):
    """How one metric was measured or, under `reference` and `samples`, which roofs were."""

    count: NonNegativeInt | None = None
    digest: str | None = None
    variant: str | None = None
    backbone: str | None = None
    samples: NonNegativeInt | None = None
    references: NonNegativeInt | None = None
    per_reference: list[Amount] | None = None
    nearest: list[NonNegativeInt] | None = None
    symmetry: list[Annotated[int, Field(ge=0, le=7)]] | None = None


class Scores(_Record):
    """scores.json: every other key is a metric."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Amount | None] = Field(init=False)

    format: int
    about: dict[str, About]


Record = TypeVar("Record", bound=_Record)


def read_checked(kind: type[Record], path: Path, if_missing: str) -> Record:
    if not path.is_file():
        raise RoofbenchError(f"{path}: is missing; {if_missing}")
    try:
        return kind.model_validate(read_record(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"])
        raise RoofbenchError(f"{path}: {place[:120]}: {first['msg']}") from error
