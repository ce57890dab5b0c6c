"""Each job's shell command: one call of roofbench, with every word quoted."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from roofbench.benchmarks.task import Output
from roofbench.metrics.inception.backbones import TIMM
from roofbench.runs import layout
from roofbench.runs.sample import FLOOR
from roofbench.runs.score import files_of
from roofbench.workflow.study import Row, Study

SUFFIXES = {"table": (".md", ".csv", ".tex"), "figure": (".png", ".pdf"), "report": (".html",)}


def words(*arguments: Any, **options: Any) -> list[str]:
    """`fid_samples=200` becomes `--fid-samples=200`; options that are None are left out."""
    named = [f"--{key.replace('_', '-')}={value}" for key, value in options.items() if value is not None]
    return [*map(str, arguments), *named]


def roofbench(*arguments: Any, **options: Any) -> str:
    return shlex.join([sys.executable, "-m", "roofbench", *words(*arguments, **options)])


def split(study: Study, name: str) -> str:
    options = asdict(study.split_options(name)) | {"out": study.folder / name}
    return roofbench("split", study.dataset, "--keep-edits", task=study.task.name, split=name, **options)


def pace(study: Study, rows: Sequence[Row], lanes: int) -> str:
    trainings = (shlex.join(_training(row)) for row in rows)
    config = study.config
    return roofbench(
        "pace", *trainings, minutes=config.minutes, lanes=lanes, at_once=config.share, out=study.folder
    )


def train(rows: Sequence[Row]) -> str:
    trainings = [_training(row) + words(paced_by=row.study.folder if row.is_paced else None) for row in rows]
    if len(rows) == 1:
        return roofbench("train", *trainings[0])
    return roofbench("share", "--keep-going", *map(shlex.join, trainings), at_once=rows[0].study.config.share)


def check(row: Row) -> str:
    return roofbench("train", "--check", *_training(row))


def _training(row: Row) -> list[str]:
    study = row.study
    tables = study.task.tables.values()
    is_watched = row.trains and any(one.snapshots and row.split in one.splits(study.config) for one in tables)
    return words(
        *(row.name, "--keep"),
        *(f"--set={key}={value}" for key, value in row.overrides().items()),
        *(f"--go-on-from={folder}" for folder in row.other_schedules() if row.trains),
        task=study.task.name,
        dataset=files_of(row.folder)["train"],
        budget=study.config.budget,
        seed=row.seed,
        device=_device(row),
        snapshots=study.budget.snapshots if is_watched else None,
        out=row.folder,
    )


def sample(row: Row) -> str:
    study = row.study
    if row.source:
        flags = ["--floor"] if row.name == FLOOR and not row.label else []
        options = adopt_options(row) | {"seed": row.seed, "out": row.folder}
        return roofbench("adopt", *flags, task=study.task.name, samples=row.source, **options)
    return roofbench(
        *("sample", row.folder, "--reuse", "-n", study.budget.samples),
        test=test_to_draw_for(row),
        seed=row.seed,
        primitives=study.task.held_out_counts.get(row.split),
        device=_device(row),
        out=row.folder / layout.SAMPLES,
    )


def adopt_options(row: Row) -> dict[str, Any]:
    config, number = row.study.config, row.study.budget.samples
    return {"label": row.label, "number": number} | {
        key: getattr(config, key) for key in ("budget", "scale", "up")
    }


def test_to_draw_for(row: Row) -> Path | None:
    return files_of(row.folder)["reference"] if row.study.task.conditioned else None


def score(row: Row) -> str:
    study = row.study
    files = files_of(row.folder)
    return roofbench(
        *("score", files["reference"], row.folder),
        task=study.task.name,
        metrics=",".join(row.metrics),
        train=files["train"],
        **score_options(study),
        out=row.folder / layout.SCORES,
    )


def score_options(study: Study) -> dict[str, Any]:
    return study.budget.fid_options(study.config.backbone or TIMM)


def output(study: Study, made: Output, rows: Sequence[Row], verbose: bool = False) -> str:
    metrics = dict.fromkeys(name for row in rows for name in row.metrics)
    files, is_report = output_files(study, made), made.kind == "report"
    published = (
        study.published if made.beside_published and study.published and study.published.is_dir() else None
    )
    return roofbench(
        *([made.kind] if is_report else [made.kind, made.name]),
        *(row.folder for row in rows),
        *["--verbose"] * (verbose and made.kind == "table"),
        metrics=None if made.kind == "figure" else ",".join(metrics),
        published=published,
        out=files[0] if is_report else files[0].with_suffix(""),
    )


def output_files(study: Study, made: Output) -> list[Path]:
    return [study.outputs / f"{made.name}{suffix}" for suffix in SUFFIXES[made.kind]]


def _device(row: Row) -> str:
    return row.study.config.device if row.trains else "cpu"
