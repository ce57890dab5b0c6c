"""The JSON records of the store. Each class writes and reads its own file.

Only `read` needs pydantic, so a machine that just trains and samples can do without it.
"""

import dataclasses
import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from roofbench.errors import RoofbenchError
from roofbench.files import read_record, write_record
from roofbench.runs import layout


@dataclass(frozen=True)
class _Within:
    least: float
    most: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), "ge": self.least, "le": self.most}


Role = Literal["paper", "extra", "control", "external"]
Count = Annotated[int, _Within(0, 2**53)]
Number = Annotated[float, _Within(-1e15, 1e15)]
Share = Annotated[float, _Within(0, 1)]


class Record:
    FILE: ClassVar[str]
    IF_MISSING: ClassVar[str]

    def write(self, folder: Path, name: str | None = None) -> None:
        write_record(folder / (name or self.FILE), self.stored())

    def stored(self) -> dict[str, Any]:
        return dataclasses.asdict(self)  # type: ignore[call-overload]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """With every field checked."""
        path = folder / cls.FILE
        if not path.is_file():
            raise RoofbenchError(f"{path}: is missing; {cls.IF_MISSING}")
        return _checked(cls, cls._fields_of(read_record(path)), path)

    @classmethod
    def find(cls, folder: Path, name: str | None = None) -> Self | None:
        """With the fields' values taken on trust, or None if there is no such file."""
        path = folder / (name or cls.FILE)
        if not path.is_file():
            return None
        known = {one.name for one in dataclasses.fields(cls)}  # type: ignore[arg-type]
        try:
            return cls(**{key: one for key, one in cls._fields_of(read_record(path)).items() if key in known})
        except TypeError as error:
            raise RoofbenchError(f"{path}: damaged ({error})") from error

    @classmethod
    def _fields_of(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Undoes `stored`, and brings the records of earlier releases up to date."""
        return stored


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    label: str
    synthetic: bool
    roofs: Count
    """The number of items, whatever the task."""
    digest: str
    credit: str | None = None
    dropped: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Split(Record):
    """`train`, `test` and `fresh` are numbers of items."""

    FILE = layout.SPLIT
    IF_MISSING = "a run needs its split's files two folders up"

    split: str
    seed: int
    train: Count
    test: Count
    dataset: DatasetInfo
    fresh: Count = 0
    held_out_count: int | None = None
    options: dict[str, Any] = field(default_factory=dict)
    made_from: str | None = None
    """A digest of the source files, the options and the splitting code."""
    digests: dict[str, str] = field(default_factory=dict)
    """Of each file's items as they were first written."""

    @property
    def name(self) -> str:
        return self.split

    @classmethod
    def _fields_of(cls, stored: dict[str, Any]) -> dict[str, Any]:
        if isinstance(dataset := stored.get("dataset"), dict) and "plans" in dataset:
            dataset["roofs"] = dataset["plans"]
        return stored


@dataclass(frozen=True)
class Training(Record):
    FILE = layout.RUN
    IF_MISSING = "a run folder is results/DATASET/BUDGET/SPLIT/METHOD/seedS"

    method: str
    label: str
    role: Role
    budget: str
    shortened: bool
    seed: int
    task: str = "roofs"
    steps: Count | None = None
    full_steps: Count | None = None
    full_recipe: bool | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    asked: dict[str, str] | None = None
    """The settings that the budget and the user gave, which can be compared without loading the method."""
    counts: dict[str, int] = field(default_factory=dict)
    train_seconds: Number | None = None
    shared_with: Count = 0
    hardware: str | None = None
    precision: str | None = None
    torch: str | None = None
    commit: str | None = None
    code: str | None = None
    dataset_digest: str | None = None
    digest: str | None = None
    adopted: bool = False
    """Whether this is a copy of a run, made to score its samples on another split."""

    @property
    def recipe_is_full(self) -> bool:
        """Whether it has the method's own networks and recipe, whatever its steps."""
        return not self.shortened if self.full_recipe is None else self.full_recipe

    @property
    def schedule_share(self) -> float | None:
        full = self.full_steps or (200_000 if self.role == "paper" else None)  # 0.2 did not store it
        return self.steps / full if self.steps and full else None

    def changes(self, **wanted: Any) -> str:
        """In words, which of the `wanted` fields this run does not have. Empty if it has them all."""
        words = {"dataset_digest": "the training data", "asked": "the settings", "code": "the method's code"}
        if self.code is None:
            return "the release of roofbench"
        changed = (key for key, value in wanted.items() if getattr(self, key) != value)
        return " and ".join(words.get(key, f"the {key}") for key in changed)

    @classmethod
    def _fields_of(cls, stored: dict[str, Any]) -> dict[str, Any]:
        task, _, method = str(stored.get("method")).partition("/")
        return stored | {"task": task, "method": method} if task == "floorplans" else stored


@dataclass(frozen=True)
class Sampling(Record):
    FILE = layout.SAMPLING
    IF_MISSING = "the run has not been sampled"

    requested: Count
    delivered: Count
    drawn: Count | None = None
    redrawn_share: Share | None = None
    seed: int | None = None
    primitives: int | None = None
    run_digest: str | None = None
    digest: str | None = None
    count_shares: dict[str, Share] = field(default_factory=dict)
    made_from: str | None = None
    """A digest of what else decides the samples: their number and the test items, or a supplied file."""
    code: str | None = None


@dataclass(frozen=True)
class Pace(Record):
    """The number of steps that was chosen to fit a time."""

    FILE = layout.PACE
    IF_MISSING = "`roofbench pace` makes it"

    steps: Count
    minutes: Number
    hardware: str


@dataclass(frozen=True)
class About:
    """How one metric was measured or, under `reference`, `samples` and `train`, which items were."""

    count: Count | None = None
    digest: str | None = None
    file: str | None = None
    """A digest of the items' file, which spares reading it while it stays the same."""
    variant: str | None = None
    revision: int = 1
    unfit: str | None = None
    backbone: str | None = None
    samples: Count | None = None
    references: Count | None = None
    per_reference: list[Number] | None = None
    nearest: list[Count] | None = None
    symmetry: list[Annotated[int, _Within(0, 7)]] | None = None
    by_step: list[tuple[Count, Number]] | None = None


@dataclass(frozen=True)
class Scores(Record):
    """In the file, each value is a key of its own. `about` stays plain, since a metric may add any key."""

    FILE = layout.SCORES
    IF_MISSING = "the run has not been scored"

    values: dict[str, Number | None] = field(default_factory=dict)
    about: dict[str, dict[str, Any]] = field(default_factory=dict)

    def stored(self) -> dict[str, Any]:
        return {**self.values, "about": self.about}

    def checked_about(self, folder: Path) -> dict[str, About]:
        return _checked(dict[str, dict[str, About]], {"about": self.about}, folder / self.FILE)["about"]

    @classmethod
    def _fields_of(cls, stored: dict[str, Any]) -> dict[str, Any]:
        values = {key: value for key, value in stored.items() if key not in ("format", "about")}
        return {"values": values, "about": stored.get("about", {})}


def finished_run(folder: Path) -> Training:
    if not (record := Training.find(folder)):
        raise RoofbenchError(
            f"{folder}: holds no finished run ({layout.RUN} is missing); `roofbench train` makes one"
        )
    return record


def _checked(kind: Any, fields: Mapping[str, Any], path: Path) -> Any:
    from pydantic import ValidationError

    try:
        return _adapter(kind).validate_json(json.dumps(fields), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])).removeprefix("values.")
        raise RoofbenchError(f"{path}: {place[:120]}: {first['msg']}") from error


@functools.cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
