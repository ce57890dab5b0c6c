"""A run's samples: drawn from its model, supplied in a file, or taken over from another run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from roofbench.benchmarks.task import Items, Task, task_named
from roofbench.choice import chosen_in_any_python
from roofbench.errors import RoofbenchError
from roofbench.files import content_digest, digest
from roofbench.provenance import source_digest
from roofbench.runs import layout
from roofbench.runs.keeping import copy_files
from roofbench.runs.records import Sampling, Training, finished_run

FLOOR = "fresh"
"""The row of unseen items from the dataset's own source."""


def draw(
    run: Path,
    number: int,
    seed: int = 0,
    device: str = "auto",
    primitives: int | None = None,
    test: Path | None = None,
) -> tuple[Items, Sampling]:
    """`number` samples or, where the task conditions them, that many for each item of `test`."""
    from roofbench.methods.shared.device import choose_device
    from roofbench.runs.train import load_model

    training, chosen = finished_run(run), choose_device(device)
    task = task_named(training.task)
    items = task.read(test) if test else ()
    samples, drawn = task.draw(load_model(run, chosen), number, items or primitives, seed, chosen.type)
    how: dict[str, Any] = {
        "seed": seed,
        "primitives": primitives,
        "run_digest": training.digest,
        "code": source_digest(*task.drawing_code),
    }
    record = Sampling(number * (len(items) or 1), 0, drawn, 1 - len(samples) / drawn, **how)
    return samples, describing(task, samples, replace(record, made_from=_draw_source(number, test)))


def is_drawn(run: Path, number: int, seed: int, primitives: int | None, test: Path | None) -> bool:
    """Whether the run's own samples are what `draw` would give."""
    record, training = Sampling.find(run), Training.find(run)
    if not (record and training and layout.samples_file(run).is_file()) or (test and not test.is_file()):
        return False
    if record.code != source_digest(*task_named(training.task).drawing_code) and not layout.is_packed(run):
        return False
    wanted = training.digest, seed, primitives, _draw_source(number, test)
    return (record.run_digest, record.seed, record.primitives, record.made_from) == wanted


def _draw_source(number: int, test: Path | None) -> str:
    return digest(number, test and content_digest(test))


def describing(task: Task, samples: Items, record: Sampling) -> Sampling:
    return replace(
        record, delivered=len(samples), digest=task.digest(samples), count_shares=task.count_shares(samples)
    )


def supplied_source(path: Path, *options: Any) -> str:
    """`path` is a file or folder of samples, or a run."""
    is_run = (path / layout.RUN).is_file()
    files = [path / layout.RUN, layout.samples_file(path)] if is_run else [path]
    return digest([content_digest(file) for file in files], options)


def supplied_samples(task: Task, path: Path, number: int, scale: float | None, up: str | None) -> Items:
    """A seeded choice, since files are often sorted. Samples that answer test items are all taken."""
    if not task.read_supplied:
        raise RoofbenchError(f"{path}: the task {task.name} takes no supplied samples")
    samples = task.read_supplied(path, scale, up)
    if task.conditioned:
        return samples
    if len(samples) < number:
        raise RoofbenchError(
            f"{path}: has {len(samples):,} {task.noun}, but the other rows have {number:,}; "
            "RMMD falls as samples are added, so only equal counts can share a column"
        )
    return chosen_in_any_python(samples, number)


def adopt(
    task: Task, path: Path, out: Path, label: str | None, number: int, budget: str, seed: int = 0,
    floor: bool = False, scale: float | None = None, up: str | None = None,
) -> None:  # fmt: skip
    """Makes `out` a run with the samples of `path`: a file, a folder of meshes, or another run."""
    if (found := Training.find(out)) and found.digest and not found.adopted:
        raise RoofbenchError(f"{out}: holds a trained run; choose another folder")
    if source := Training.find(path):
        train = layout.split_folder(out) / layout.TRAIN
        if train.exists() and source.dataset_digest != task.digest(task.read(train)):
            raise RoofbenchError(f"{path}: was trained on other {task.noun} than {train}, so it cannot join")
        samples = task.read_samples(layout.samples_file(path))
        samples = samples if task.conditioned else chosen_in_any_python(samples, number)
        record = replace(Sampling.read(path), requested=number)
        training = replace(source, adopted=True)
        training = replace(training, method=f"published:{source.method}", label=label) if label else training
        # Its scores on this split, if it has any, are checked by content like any others.
        scored = layout.split_folder(path).with_name(layout.split_folder(out).name).joinpath(*path.parts[-2:])
        if not (out / layout.SCORES).exists():
            copy_files(scored, out, layout.SCORES)
        copy_files(path, out, layout.LOG)
    elif floor:
        samples, record = chosen_in_any_python(task.read_samples(path), number), Sampling(number, 0)
        training = Training(FLOOR, f"Fresh {task.noun}", "control", budget, False, seed, task.name)
    else:
        samples, name = supplied_samples(task, path, number, scale, up), label or path.stem
        record = Sampling(len(samples) if task.conditioned else number, 0)
        training = Training(f"file:{name}", name, "external", budget, False, seed, task.name)
    made_from = supplied_source(path, label, number, budget, scale, up)
    task.write(out / layout.SAMPLES, samples)
    training.write(out)
    describing(task, samples, replace(record, made_from=made_from)).write(out)
