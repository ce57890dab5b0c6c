"""What the workflow says before it starts: the work, what it keeps, and roughly how long it takes."""

from collections import defaultdict
from pathlib import Path

from roofbench.benchmarks.budgets import CONVOLUTIONAL_GANS
from roofbench.runs import layout
from roofbench.workflow import backlog
from roofbench.workflow.jobs import Jobs
from roofbench.workflow.study import Row, Study

# Rough costs, from docs/performance.md. They serve estimates only.
_CORE_SECONDS_A_STEP = {"smoke": 0.15, "quick": 0.11, "cpu": 0.11, "paper": 1.75}
_GPU_SECONDS_A_STEP = 0.0025
_CORE_SECONDS_AN_IMAGE = 0.08
_MOST_OTHER_STEPS = 15_000
_CORE_SECONDS = {"split": 2, "pace": 30, "train": 5, "sample": 6, "score": 10, "summarise": 3}


def rule_of(stamp: str) -> str:
    return Path(stamp).parent.name


def seconds_of(jobs: Jobs, stamp: str) -> float:
    """What a job adds to the whole run's time."""
    rule, runs = rule_of(stamp), jobs.runs[stamp]
    core_seconds = _CORE_SECONDS[rule] * max(1, len(runs))
    if rule == "score" and "fid" in (study := runs[0][0]).config.metrics and study.config.device == "cpu":
        core_seconds += (study.budget.fid_samples + 50) * _CORE_SECONDS_AN_IMAGE
    training = sum(_training_seconds(jobs, *run) for run in runs if rule == "train")
    return core_seconds / jobs.cores + training


def announcement(jobs: Jobs) -> str:
    study, config = jobs.studies[0], jobs.studies[0].config
    new, in_doubt, kept = [], [], defaultdict(list)
    for own, row in (run for run in _runs_of(jobs, "train") if run[0].trains(run[1])):
        if changed := backlog.changes(own, row):
            kept[changed, layout.split_folder(layout.place_to_keep(row.folder))].append(row)
        is_finished = not changed and (row.folder / layout.RUN).exists()
        (in_doubt if is_finished and backlog.needs_split(own, row.split) else new).append(row)
    on_gpu = config.device == "cuda"
    where = f"{max(1, len(config.cards))} GPU(s)" if on_gpu else f"{jobs.cores} core(s), no GPU"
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
    seconds = sum(seconds_of(jobs, stamp) for stamp in jobs.by_stamp)
    lines.append(f"Score {len(_runs_of(jobs, 'score'))} row(s) by {', '.join(config.metrics)}.")
    lines.append(f"This takes roughly {_duration(seconds)}. Results go to {study.outputs}/.")
    return "\n  ".join(lines)


def _runs_of(jobs: Jobs, rule: str) -> list[tuple[Study, Row]]:
    return [run for stamp, runs in jobs.runs.items() if rule_of(stamp) == rule for run in runs]


def _names(rows: list[Row]) -> str:
    return ", ".join(dict.fromkeys(row.name for row in rows))


def _training_seconds(jobs: Jobs, study: Study, row: Row) -> float:
    config = study.config
    each = _CORE_SECONDS_A_STEP[config.budget] / jobs.cores
    if config.device == "cuda":
        each = _GPU_SECONDS_A_STEP / max(1, len(config.cards))
    if config.minutes and study.is_paced(row):
        paced = (run for run in _runs_of(jobs, "train") if run[0].is_paced(run[1]))
        each = min(each, 60 * config.minutes / sum(_roof_gan_steps(*run) for run in paced))
    return each * _roof_gan_steps(study, row) if study.trains(row) else 0


def _roof_gan_steps(study: Study, row: Row) -> float:
    """A run's cost, in steps of Roof-GAN."""
    asked = study.asked(row)
    steps = asked.get("steps") or asked["most_steps"]
    count = int(steps) if steps.isdecimal() else 1
    if row.name in CONVOLUTIONAL_GANS:
        return count
    return (count if row.name in study.task.papers else min(count, _MOST_OTHER_STEPS)) / 8


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(2, round(seconds / 60))} minutes"
