"""A scored run as it lies on disk: STUDY/SPLIT/METHOD/seedS/, with the split's files in STUDY/SPLIT/."""

import csv
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from roofbench.errors import RoofbenchError
from roofbench.floorplans.file import read_plans
from roofbench.metrics.scores import digest_of
from roofbench.roofs.file import read_roofs
from roofbench.runs.records import About, Role, Sampling, Scores, Split, Training, read_checked

LOG_HEADER = ["stage", "step", "loss", "value"]

Side = Literal["reference", "samples"]
Curves = dict[tuple[str, str], list[tuple[int, float]]]
"""(stage, loss) -> its (step, value) points."""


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
    def task(self) -> str:
        return "floorplans" if self.method.startswith("floorplans/") else "roofs"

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

    def samples(self) -> list[Any]:
        return self._roofs("samples")

    def references(self) -> list[Any]:
        """The split's test roofs."""
        return self._roofs("reference")

    def file_of(self, side: Side) -> Path:
        path = self.folder / "samples.jsonl" if side == "samples" else self.split_folder / "test.jsonl"
        if not path.is_file():
            raise RoofbenchError(f"{path}: is missing")
        return path

    def is_scored_as(self, side: Side, digest: str) -> bool:
        return self.about.get(side, About()).digest in (None, digest)

    def require_scored_as(self, side: Side, digest: str) -> None:
        if not self.is_scored_as(side, digest):
            raise RoofbenchError(
                f"{self.file_of(side)}: has changed since {self.folder} was scored; score it again"
            )

    def _roofs(self, side: Side) -> list[Any]:
        path, of_roofs = self.file_of(side), self.task == "roofs"
        items = (
            read_roofs(path, allow_empty=True) if of_roofs else read_plans(path, layouts=side == "samples")
        )
        self.require_scored_as(side, digest_of(items, self.task))
        return items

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


def load_run(folder: Path | str, read_samples: Callable[[Run], object] = Run.samples) -> Run:
    """`read_samples` refuses samples other than those scored. It is called only if the records disagree."""
    folder = Path(folder)
    if not folder.is_dir():
        raise RoofbenchError(
            f"{folder}: not a folder; a run folder is results/DATASET/BUDGET/SPLIT/METHOD/seedS"
        )
    split_folder = Path(os.path.normpath(folder / ".." / ".."))
    training = read_checked(
        Training, folder / "run.json", "a run folder is results/DATASET/BUDGET/SPLIT/METHOD/seedS"
    )
    split = read_checked(Split, split_folder / "split.json", "a run needs its split's files two folders up")
    if not split.test:
        raise RoofbenchError(f"{split_folder}: the split has no test roofs, so nothing can be scored on it")
    sampling = read_checked(Sampling, folder / "samples.json", "the run has not been sampled")
    if sampling.run_digest not in (None, training.digest):
        raise RoofbenchError(f"{folder}: was trained again after it was sampled; sample and score it again")
    scores = read_checked(Scores, folder / "scores.json", "the run has not been scored")
    if fault := _mismatch(scores.about, split.test, sampling.delivered):
        raise RoofbenchError(f"{folder / 'scores.json'}: {fault}; score the run again")
    run = Run(folder, split_folder, split, training, sampling, dict(scores.model_extra or {}), scores.about)
    if sampling.digest and not run.is_scored_as("samples", sampling.digest):
        read_samples(run)
    return run


def load_runs(
    folders: Iterable[Path | str], read_samples: Callable[[Run], object] = Run.samples
) -> list[Run]:
    """In the order given; a folder named twice counts once."""
    distinct = {Path(folder).resolve(): folder for folder in folders}
    return [load_run(folder, read_samples) for folder in distinct.values()]


def load_study(folder: Path | str) -> list[Run]:
    """Every scored run under a study folder, which may be missing or empty."""
    return [load_run(path.parent) for path in sorted(Path(folder).glob("*/*/seed*/scores.json"))]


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
