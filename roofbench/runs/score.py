"""Scores accumulate: a metric is worked out only if its stored value is not of these very items."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from roofbench.benchmarks.task import Items, Task, task_named
from roofbench.files import digest
from roofbench.metrics import metrics_named, metrics_of
from roofbench.metrics.inception.backbones import TIMM
from roofbench.metrics.metric import Metric
from roofbench.provenance import source_digest
from roofbench.runs import layout
from roofbench.runs.records import Sampling, Scores, Split, Training, finished_run
from roofbench.runs.sample import describing

PROGRESS = "progress"
"""The key in `about` of the headline metric's values during training."""

Files = Mapping[str, Path]
"""Under `reference`, `samples` and perhaps `train`."""


def files_of(run: Path) -> Files:
    split = layout.split_folder(run)
    test, train = split / layout.TEST, split / layout.TRAIN
    return {"reference": test, "samples": layout.samples_file(run), "train": train}


def is_scored(task: Task, run: Path, names: Sequence[str], options: Mapping[str, Any]) -> bool:
    """Judged from the files' bytes alone."""
    about = (Scores.find(run) or Scores()).about
    return (
        all(
            path.is_file() and about.get(side, {}).get("file") == digest(path)
            for side, path in files_of(run).items()
        )
        and not _lacking(about, metrics_named(names, task.name), options)
        and not _unscored_snapshots(run, about)
    )


def scored(
    task: Task,
    files: Files,
    items: Mapping[str, Items],
    names: Sequence[str],
    options: Mapping[str, Any],
    out: Path | None = None,
    afresh: bool = False,
) -> Scores:
    """The asked metrics, and whatever `out` holds that is still true of these items. Writes that to `out`."""
    from roofbench.metrics.scores import score

    sides = {side: {"count": len(own), "digest": task.digest(own)} for side, own in items.items()}
    stored = _still_true(task, Scores.find(out.parent, out.name) if out else None, sides)
    values, about = dict(stored.values), dict(stored.about)
    arguments = {"task": task.name, "train": items.get("train", ()), **options}
    for side, path in files.items():
        about[side] = sides[side] | ({"file": digest(path)} if path.is_file() else {})
    run = out.parent if out and out.name == layout.SCORES else None
    if run and (record := Sampling.find(run)) and files["samples"].resolve().parent == run.resolve():
        if record.digest not in (None, sides["samples"]["digest"]):  # the user replaced the samples
            describing(task, items["samples"], record).write(run)
        _recount_split(run, files, sides)
        if snapshots := _unscored_snapshots(run, about):
            headline = task.required_metrics[0]
            by_step = [
                (step, score(items["reference"], task.read_samples(path), [headline], **arguments)[headline])
                for step, path in snapshots.items()
            ]
            about[PROGRESS] = {"file": digest(*snapshots.values()), "by_step": by_step}
    lacking = _lacking({} if afresh else about, metrics_named(names, task.name), options)
    # A network may be slow or unobtainable, so the other metrics, which share searches, are stored first.
    for group in filter(
        None, ([one for one in lacking if one.needs_device == late] for late in (False, True))
    ):
        found = score(items["reference"], items["samples"], [one.name for one in group], **arguments)
        about |= {key: one for key, one in found.pop("about").items() if key not in sides}
        about |= {one.name: about[one.name] | {"made_by": _made_by(one, options)} for one in group}
        stored = Scores(values := values | found, dict(about))
        if out:
            stored.write(out.parent, out.name)
    if out and stored.about != about:
        Scores(values, about).write(out.parent, out.name)
    return Scores(values, about)


def _recount_split(run: Path, files: Files, sides: Mapping[str, Mapping[str, Any]]) -> None:
    """The user may have replaced the test items with more or fewer."""
    own = files_of(run)["reference"]
    if own.resolve() == files["reference"].resolve() and (own.parent / layout.SPLIT).exists():
        split = Split.read(own.parent)
        if split.test != sides["reference"]["count"]:
            replace(split, test=sides["reference"]["count"]).write(own.parent)


def rescored(run: Path, names: Sequence[str]) -> dict[str, tuple[float | None, float | None, bool]]:
    """Scores a run afresh, with the options of its stored scores or else of its budget, and stores that.

    Gives each value, the stored one, and whether that was of the same revision.
    """
    training, stored, files = finished_run(run), Scores.find(run) or Scores(), files_of(run)
    task = task_named(training.task)
    metrics, budget = metrics_named(names, task.name), task.budget(training.budget)
    if fid := stored.about.get("fid", {}):
        used = fid.get("references")
        every = budget.fid_references is None and used == stored.about["reference"]["count"]
        budget = replace(budget, fid_samples=fid["samples"], fid_references=None if every else used)
    options = budget.fid_options(fid.get("backbone", TIMM))
    items = {side: task.read_side(side, path) for side, path in files.items()}
    found = scored(task, files, items, names, options, run / layout.SCORES, afresh=True).values
    return {
        value.name: (
            found[value.name],
            stored.values.get(value.name),
            value.name in stored.values
            and stored.about.get(metric.name, {}).get("revision", 1) == metric.revision,
        )
        for metric in metrics
        for value in metric.values
    }


def _still_true(task: Task, stored: Scores | None, sides: Mapping[str, Mapping[str, Any]]) -> Scores:
    if not stored:
        return Scores()
    changed = {side for side in sides if stored.about.get(side, {}).get("digest") != sides[side]["digest"]}
    if changed - {"train"}:
        return Scores()
    needy = [metric for metric in metrics_of(task.name).values() if metric.needs_train and changed]
    stale = {value.name for metric in needy for value in metric.values}
    values = {key: value for key, value in stored.values.items() if key not in stale}
    return Scores(values, {key: one for key, one in stored.about.items() if key not in stale})


def _lacking(about: Mapping[str, Any], metrics: Sequence[Metric], options: Mapping[str, Any]) -> list[Metric]:
    return [one for one in metrics if about.get(one.name, {}).get("made_by") != _made_by(one, options)]


def _made_by(metric: Metric, options: Mapping[str, Any]) -> str:
    code = source_digest(metric.measure.__module__)
    return digest(code, metric.revision, [options.get(name) for name in metric.options])


def _unscored_snapshots(run: Path, about: Mapping[str, Any]) -> dict[int, Path]:
    training = Training.find(run)
    files = layout.snapshot_files(run, training.digest) if training else {}
    return {} if about.get(PROGRESS, {}).get("file") == digest(*files.values()) else files
