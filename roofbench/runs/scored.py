"""A scored run as it lies on disk, checked against the content that its scores came from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from roofbench.benchmarks.task import task_named
from roofbench.errors import RoofbenchError
from roofbench.files import digest
from roofbench.runs import layout
from roofbench.runs.log import Curves, read_curves
from roofbench.runs.records import About, Role, Sampling, Scores, Split, Training
from roofbench.runs.score import PROGRESS, files_of

Side = Literal["reference", "samples", "train"]


@dataclass(frozen=True, eq=False)
class Run:
    """`scores` lacks a metric that was not scored, and holds None for one that had too few samples."""

    folder: Path
    split: Split
    training: Training
    sampling: Sampling
    scores: dict[str, float | None]
    about: dict[str, About]

    @property
    def split_folder(self) -> Path:
        return layout.split_folder(self.folder)

    @property
    def task(self) -> str:
        return self.training.task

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
        """A packed study may leave out what holds real roofs."""
        return files_of(self.folder)["samples"].is_file()

    @property
    def has_references(self) -> bool:
        return files_of(self.folder)["reference"].is_file()

    @property
    def data_key(self) -> tuple[object, ...]:
        """Equal for runs that were trained and tested on the same roofs."""
        split, test = self.split, self.about.get("reference", About()).digest
        return split.dataset.digest, split.name, split.seed, split.train, test

    def samples(self) -> list[Any]:
        return self.items("samples")

    def references(self) -> list[Any]:
        """The split's test items."""
        return self.items("reference")

    def items(self, side: Side) -> list[Any]:
        """Refuses any but those that were scored."""
        task, path = task_named(self.task), files_of(self.folder)[side]
        if not path.is_file():
            raise RoofbenchError(f"{path}: is missing")
        items = list(task.read_side(side, path))
        if self.about.get(side, About()).digest not in (None, task.digest(items)):
            raise RoofbenchError(f"{path}: has changed since {self.folder} was scored; score it again")
        return items

    def curves(self) -> Curves:
        return read_curves(self.folder)

    def progress(self) -> list[tuple[int, float]]:
        """The headline metric by step, for the samples that were drawn during training."""
        return self.about.get(PROGRESS, About()).by_step or []


def load_run(folder: Path | str) -> Run:
    return load_runs([folder])[0]


def load_runs(folders: Iterable[Path | str]) -> list[Run]:
    """In the order given; a folder named twice counts once."""
    distinct = {Path(folder).resolve(): Path(folder) for folder in folders}
    runs, checked = [_read(folder) for folder in distinct.values()], set()
    for run in runs:
        for side in ("reference", "samples", "train"):
            path, about = files_of(run.folder)[side], run.about.get(side)
            is_new = about and path.is_file() and (path, about.digest) not in checked
            if about and is_new and about.file != digest(path):
                run.items(side)
            checked.add((path, about and about.digest))
    return runs


def load_study(folder: Path | str) -> list[Run]:
    """Every scored run under a study folder, which may be missing or empty."""
    return load_runs(layout.run_folders(Path(folder), layout.SCORES))


def _read(folder: Path) -> Run:
    if not folder.is_dir():
        raise RoofbenchError(f"{folder}: not a folder; {Training.IF_MISSING}")
    training, split = Training.read(folder), Split.read(layout.split_folder(folder))
    if not split.test:
        cause = "the split has no test roofs, so nothing can be scored on it"
        raise RoofbenchError(f"{layout.split_folder(folder)}: {cause}")
    sampling = Sampling.read(folder)
    if sampling.run_digest not in (None, training.digest):
        raise RoofbenchError(f"{folder}: was trained again after it was sampled; sample and score it again")
    scores = Scores.read(folder)
    about = scores.checked_about(folder)
    if fault := _mismatch(about, split.test, sampling.delivered):
        raise RoofbenchError(f"{folder / layout.SCORES}: {fault}; score the run again")
    return Run(folder, split, training, sampling, scores.values, about)


def _mismatch(abouts: dict[str, About], tested: int, delivered: int) -> str | None:
    for key, count, source in (("reference", tested, layout.SPLIT), ("samples", delivered, layout.SAMPLING)):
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
