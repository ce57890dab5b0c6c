"""A scored run as it lies on disk: STUDY/SPLIT/METHOD/seedS/, with the split's files in STUDY/SPLIT/."""

import csv
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from roofbench.errors import RoofbenchError
from roofbench.files import read_record
from roofbench.roofs.file import read_roofs, roofs_digest
from roofbench.roofs.roof import Roof

LOG_HEADER = ["stage", "step", "loss", "value"]

Role = Literal["paper", "extra", "control", "external"]
Amount = Annotated[float, Field(ge=-1e-3, le=1e15)]  # rounding can take a FID of 0 just below it
Share = Annotated[float, Field(ge=0, le=1)]
Curves = dict[tuple[str, str], list[tuple[int, float]]]
"""(stage, loss) -> its (step, value) points."""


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


class _Scores(_Record):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Amount | None] = Field(init=False)

    format: int
    about: dict[str, About]


@dataclass(frozen=True, eq=False)
class Run:
    """`scores` lacks a metric that was not scored, and holds None for one that had too few samples."""

    folder: Path
    split_folder: Path
    split: Split
    training: Training
    sampling: Sampling
    scores: dict[str, float | None]
    about: dict[str, About]

    @property
    def method(self) -> str:
        return self.training.method

    @property
    def label(self) -> str:
        return self.training.label

    @property
    def role(self) -> Role:
        return self.training.role

    @property
    def seed(self) -> int:
        return self.training.seed

    @property
    def has_samples(self) -> bool:
        """Published runs on real roofs keep their scores only."""
        return (self.folder / "samples.jsonl").is_file()

    @property
    def data_key(self) -> tuple[object, ...]:
        """Equal for runs that were trained and tested on the same roofs."""
        split, test = self.split, self.about.get("reference", About()).digest
        return split.dataset.digest, split.name, split.seed, split.train, test

    def samples(self) -> list[Roof]:
        return self._as_scored(self.folder / "samples.jsonl", "samples")

    def references(self) -> list[Roof]:
        """The split's test roofs."""
        return self._as_scored(self.split_folder / "test.jsonl", "reference")

    def _as_scored(self, path: Path, key: str) -> list[Roof]:
        if not path.is_file():
            raise RoofbenchError(f"{path}: is missing")
        roofs = read_roofs(path, allow_empty=True)
        if self.about.get(key, About()).digest not in (None, roofs_digest(roofs)):
            raise RoofbenchError(f"{path}: has changed since {self.folder} was scored; score it again")
        return roofs

    def curves(self) -> Curves:
        """The loss log; empty for a run that was not trained here."""
        path = self.folder / "log.csv"
        if not path.is_file():
            return {}
        curves = defaultdict(list)
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file)
            rows = filter(any, ([field.strip().lower() for field in row] for row in reader))
            try:
                if next(rows, LOG_HEADER) != LOG_HEADER:
                    raise ValueError("another header")
                for stage, step, loss, value in rows:
                    curves[stage, loss].append((int(step), float(value)))
            except (ValueError, csv.Error) as error:
                cause = "expected UTF-8 rows of stage,step,loss,value under that header"
                raise RoofbenchError(f"{path}, line {reader.line_num}: {cause}") from error
        return dict(curves)


def load_run(folder: Path | str) -> Run:
    folder = Path(folder)
    if not folder.is_dir():
        raise RoofbenchError(
            f"{folder}: not a folder; a run folder is results/DATASET/BUDGET/SPLIT/METHOD/seedS"
        )
    split_folder = Path(os.path.normpath(folder / ".." / ".."))
    training = _read(
        Training, folder / "run.json", "a run folder is results/DATASET/BUDGET/SPLIT/METHOD/seedS"
    )
    split = _read(Split, split_folder / "split.json", "a run needs its split's files two folders up")
    if not split.test:
        raise RoofbenchError(f"{split_folder}: the split has no test roofs, so nothing can be scored on it")
    sampling = _read(Sampling, folder / "samples.json", "the run has not been sampled")
    if sampling.run_digest not in (None, training.digest):
        raise RoofbenchError(f"{folder}: was trained again after it was sampled; sample and score it again")
    scores = _read(_Scores, folder / "scores.json", "the run has not been scored")
    if fault := _mismatch(scores.about, split.test, sampling.delivered):
        raise RoofbenchError(f"{folder / 'scores.json'}: {fault}; score the run again")
    return Run(folder, split_folder, split, training, sampling, dict(scores.model_extra or {}), scores.about)


def load_runs(folders: Iterable[Path | str]) -> list[Run]:
    """In the order given; a folder named twice counts once."""
    return [load_run(folder) for folder in {Path(folder).resolve(): folder for folder in folders}.values()]


def load_study(folder: Path | str) -> list[Run]:
    """Every scored run under a study folder, which may be missing or empty."""
    return [load_run(path.parent) for path in sorted(Path(folder).glob("*/*/seed*/scores.json"))]


Record = TypeVar("Record", bound=_Record)


def _read(kind: type[Record], path: Path, if_missing: str) -> Record:
    if not path.is_file():
        raise RoofbenchError(f"{path}: is missing; {if_missing}")
    try:
        return kind.model_validate(read_record(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"])
        raise RoofbenchError(f"{path}: {place[:120]}: {first['msg']}") from error


def _mismatch(abouts: dict[str, About], tested: int, delivered: int) -> str | None:
    for key, count, source in (("reference", tested, "split.json"), ("samples", delivered, "samples.json")):
        if (scored := abouts.get(key, About()).count) not in (None, count):
            return f"scored {scored} roofs as its {key}, but {source} counts {count}"
    for metric, about in abouts.items():
        if any(
            items and len(items) != tested for items in (about.per_reference, about.nearest, about.symmetry)
        ):
            return f"about.{metric} does not have one entry for each of the {tested} test roofs"
        if about.nearest and max(about.nearest) >= delivered:
            return f"about.{metric}.nearest points past the {delivered} samples"
    return None
