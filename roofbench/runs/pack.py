"""A study made small, to be published or scored on another machine, and made whole again."""

import gzip
import tempfile
from dataclasses import replace
from pathlib import Path

from roofbench.benchmarks.task import Items, SplitOptions, task_named
from roofbench.choice import chosen_in_any_python
from roofbench.errors import RoofbenchError
from roofbench.files import atomic, read_record, write_record
from roofbench.runs import layout
from roofbench.runs.keeping import copy_files
from roofbench.runs.records import Sampling, Scores, Split, Training, finished_run
from roofbench.runs.sample import FLOOR, draw
from roofbench.runs.score import PROGRESS

_SIDES = (layout.TRAIN, layout.TEST, layout.FRESH)


def pack(study: Path, out: Path, with_data: bool = True) -> int:
    """Copies the runs' records and samples, but no weights or checkpoints. Returns the number of runs.

    Without data, ids stand for the dataset's items, and the controls (made of them) have no samples.
    """
    runs = layout.run_folders(study, layout.SAMPLING)
    for run in runs:
        there = Training.find(place := out / run.relative_to(study))
        if there and (there != finished_run(run) or any(place.glob("weights*")) or place.samefile(run)):
            raise RoofbenchError(f"{place}: holds another run, or this one whole; pack into another folder")
    for run in runs:
        training, packed = finished_run(run), out / run.relative_to(study)
        if not _originals(run, runs) and (with_data or training.role != "control"):
            source = layout.samples_file(run)
            data = source.read_bytes()
            with atomic(packed / layout.PACKED_SAMPLES) as scratch:
                scratch.write_bytes(data if source.suffix == ".gz" else gzip.compress(data, mtime=0))
        if PROGRESS not in (Scores.find(run) or Scores()).about:
            snapshots = layout.snapshot_files(run, training.digest).values()
            copy_files(run, packed, *(str(path.relative_to(run)) for path in snapshots))
        copy_files(
            run, packed, *[layout.LOG] * (not training.adopted), layout.RUN, layout.SAMPLING, layout.SCORES
        )
    for split, run in {layout.split_folder(run): run for run in runs}.items():
        copy_files(split, out / split.name, *(layout.SPLIT_FILES if with_data else [layout.SPLIT]))
        if not with_data:
            read = task_named(finished_run(run).task).read_samples
            write_record(
                out / split.name / layout.IDS,
                {side: [one.id for one in read(split / side)] for side in _SIDES},
            )
    copy_files(study, out, layout.PACE)
    return len(runs)


def unpack(study: Path) -> None:
    """Brings back what `pack` left out: the dataset's items, and the samples of controls and copies."""
    runs = sorted(layout.run_folders(study, layout.SAMPLING), key=lambda run: finished_run(run).adopted)
    for run in runs:
        training, split = finished_run(run), layout.split_folder(run)
        if (split / layout.IDS).exists() and not (split / layout.TEST).exists():
            _restore_split(training, split)
        if not layout.samples_file(run).exists():
            _restore_samples(training, run, runs)


def _originals(run: Path, runs: list[Path]) -> list[Path]:
    """The run of the study, if any, whose samples this one only scores on another split."""
    training = finished_run(run)
    if not training.adopted:
        return []
    return [one for one in runs if finished_run(one) == replace(training, adopted=False)]


def _restore_split(training: Training, folder: Path) -> None:
    task, split, ids = task_named(training.task), Split.read(folder), read_record(folder / layout.IDS)
    if split.dataset.name not in task.datasets:
        raise RoofbenchError(f"{folder}: holds only the ids of its {task.noun}; put its split's files there")
    items = task.load(split.dataset.name, SplitOptions()).items
    if task.digest(items) != split.dataset.digest:
        raise RoofbenchError(f"{folder}: was made from another version of the dataset {split.dataset.name}")
    by_id = {item.id: item for item in items}
    for side in _SIDES:
        if unknown := [name for name in ids[side] if name not in by_id]:
            raise RoofbenchError(f"{folder / layout.IDS}: the dataset has nothing with the id {unknown[0]!r}")
        task.write(folder / side, [by_id[name] for name in ids[side]])


def _restore_samples(training: Training, run: Path, runs: list[Path]) -> None:
    task, record, split = task_named(training.task), Sampling.read(run), layout.split_folder(run)
    samples: Items
    if originals := _originals(run, runs):
        samples = chosen_in_any_python(task.read_samples(layout.samples_file(originals[0])), record.requested)
    elif training.method == FLOOR:
        samples = chosen_in_any_python(task.read_samples(split / layout.FRESH), record.requested)
    elif training.role == "control":
        from roofbench.runs.sharing import train_together
        from roofbench.runs.train import Trainer

        with tempfile.TemporaryDirectory() as folder:
            items, again = task.read(split / layout.TRAIN), Path(folder)
            train_together([Trainer(task, training.method, items, again, device="cpu")])
            test = split / layout.TEST if task.conditioned else None
            number = record.requested // (Split.read(split).test if test else 1)
            samples, _ = draw(again, number, record.seed or 0, "cpu", record.primitives, test)
    else:
        raise RoofbenchError(f"{run}: holds no samples")
    task.write(run / layout.SAMPLES, samples)
