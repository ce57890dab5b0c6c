"""What the workflow says before it starts: the work, what it keeps, and roughly how long it takes."""

from collections import defaultdict

from roofbench.benchmarks.budgets import CONVOLUTIONAL_GANS
from roofbench.runs import layout
from roofbench.workflow import backlog
from roofbench.workflow.jobs import Job, Jobs
from roofbench.workflow.study import Row, Study

# Rough costs, from docs/performance.md. They serve estimates only.
_CORE_SECONDS_A_STEP = {"smoke": 0.15, "quick": 0.15, "cpu": 0.11, "paper": 1.75}
_GPU_SECONDS_A_STEP = 0.0025
_CORE_SECONDS_AN_IMAGE = 0.08
_MOST_OTHER_STEPS = 15_000
_CORE_SECONDS = {"split": 2, "check": 4, "pace": 30, "train": 5, "sample": 6, "score": 10, "summarise": 3}


def seconds_of(job: Job, jobs: Jobs) -> float:
    """What a job adds to the whole run's time."""
    core_seconds: float = _CORE_SECONDS[job.rule] * max(1, len(job.rows))
    if job.rule == "score" and "fid" in (row := job.rows[0]).metrics and row.study.config.device == "cpu":
        core_seconds += (row.study.budget.fid_samples + 50) * _CORE_SECONDS_AN_IMAGE
    trained = (row for row in job.rows if job.rule == "train" and row.trains)
    return core_seconds / jobs.cores + sum(_training_seconds(row, jobs) for row in trained)


def announcement(study: Study, jobs: Jobs) -> str:
    config = study.config
    new: list[Row] = []
    in_doubt: list[Row] = []
    kept = defaultdict(list)
    for row in (row for row in jobs.rows_of("train") if row.trains):
        if changed := backlog.changes(row):
            kept[changed, layout.split_folder(layout.place_to_keep(row.folder))].append(row)
        is_finished = not changed and (row.folder / layout.RUN).exists()
        (in_doubt if is_finished and backlog.needs_split(row.study, row.split) else new).append(row)
    where = (
        f"{max(1, len(config.cards))} GPU(s)" if config.device == "cuda" else f"{jobs.cores} core(s), no GPU"
    )
    lines = [
        f"roofbench: dataset {config.dataset}, budget {config.budget}, on {where}.",
        f"Train {len(new)} run(s){': ' if new else ''}{_names(new)}.",
    ]
    for (changed, place), rows in kept.items():
        lines.append(f"Since {changed} changed, the finished runs of {_names(rows)} are kept in {place}/.")
    if in_doubt:
        place = layout.split_folder(layout.place_to_keep(in_doubt[0].folder)).parent
        lines.append(
            "The dataset or its split has changed. If the training data comes out different, "
            f"{len(in_doubt)} finished run(s) are kept in {place}/ and trained again."
        )
    seconds = sum(seconds_of(job, jobs) for job in jobs.values())
    scored = jobs.rows_of("score")
    metrics = dict.fromkeys(name for row in scored for name in row.metrics)
    lines.append(f"Score {len(scored)} row(s){' by ' if scored else ''}{', '.join(metrics)}.")
    lines.append(f"This takes roughly {_duration(seconds)}. Results go to {study.outputs}/.")
    return "\n  ".join(lines)


def _names(rows: list[Row]) -> str:
    return ", ".join(dict.fromkeys(row.name for row in rows))


def _training_seconds(row: Row, jobs: Jobs) -> float:
    config = row.study.config
    each = _CORE_SECONDS_A_STEP[config.budget] / jobs.cores
    if config.device == "cuda":
        each = _GPU_SECONDS_A_STEP / max(1, len(config.cards))
    if config.minutes and row.is_paced:
        paced = (one for one in jobs.rows_of("train") if one.is_paced)
        each = min(each, 60 * config.minutes / sum(map(_roof_gan_steps, paced)))
    return each * _roof_gan_steps(row)


def _roof_gan_steps(row: Row) -> float:
    """A run's cost, in steps of Roof-GAN."""
    asked = row.asked()
    steps = asked.get("steps") or asked["most_steps"]
    count = int(steps) if steps.isdecimal() else 1
    if row.name in CONVOLUTIONAL_GANS:
        return count
    return (count if row.name in row.study.task.papers else min(count, _MOST_OTHER_STEPS)) / 8


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(2, round(seconds / 60))} minutes"
