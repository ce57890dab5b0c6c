"""What a study still lacks. It is judged from the content of the store's files, never from their dates."""

import functools
from pathlib import Path

from roofbench.errors import RoofbenchError
from roofbench.provenance import source_digest
from roofbench.runs import layout
from roofbench.runs.records import Pace, Sampling, Split, Training
from roofbench.runs.sample import is_drawn, supplied_source
from roofbench.runs.score import files_of, is_scored
from roofbench.runs.split import split_source
from roofbench.workflow import commands
from roofbench.workflow.study import Row, Study


@functools.cache
def needs_split(study: Study, name: str) -> bool:
    folder, record = study.folder / name, Split.find(study.folder / name)
    wanted = split_source(study.task, study.dataset, name, study.split_options(name))
    is_whole = all((folder / file).is_file() for file in (layout.TRAIN, layout.TEST, layout.FRESH))
    return not (record and record.made_from == wanted and is_whole)


def needs_pace(study: Study) -> bool:
    return bool(study.config.minutes) and not Pace.find(study.folder)


@functools.cache
def changes(row: Row) -> str:
    """What a finished run no longer matches, as far as can be known before its split is made."""
    if row.source or not (found := Training.find(row.folder)):
        return ""
    train = files_of(row.folder)["train"]
    data = {"dataset_digest": _digest_of(row.study, train)} if train.is_file() else {}
    code = source_digest(row.study.task.module_of(row.name))
    return found.changes(**data, asked=row.asked(), code=code)


@functools.cache
def needs_training(row: Row) -> bool:
    """A packed run has no weights, and needs none while its samples stand."""
    if row.source:
        return False
    is_new = not (row.folder / layout.RUN).is_file()
    has_model = any(row.folder.glob("weights*")) or any(row.folder.glob("kept-*"))
    return (
        is_new or bool(changes(row)) or needs_split(row.study, row.split) or not (has_model or _is_drawn(row))
    )


@functools.cache
def needs_sampling(row: Row) -> bool:
    if not row.source:
        return not _is_drawn(row) or needs_training(row)
    if row.label and not row.source.exists():
        raise RoofbenchError(f"{row.source}: no such file or folder")
    if needs_split(row.study, row.split) or (row.copy_of and needs_sampling(row.copy_of)):
        return True
    wanted = supplied_source(row.source, *commands.adopt_options(row).values())
    record = Sampling.find(row.folder)
    is_whole = all((row.folder / name).is_file() for name in (layout.RUN, layout.SAMPLES))
    return not (record and record.made_from == wanted and is_whole)


def needs_scoring(row: Row) -> bool:
    study = row.study
    options = commands.score_options(study)
    return needs_sampling(row) or not is_scored(study.task, row.folder, row.metrics, options)


def _is_drawn(row: Row) -> bool:
    count, test = row.study.task.held_out_counts.get(row.split), commands.test_to_draw_for(row)
    return is_drawn(row.folder, row.study.budget.samples, row.seed, count, test)


@functools.cache
def _digest_of(study: Study, path: Path) -> str:
    return study.task.digest(study.task.read(path))
