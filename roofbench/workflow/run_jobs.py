"""The jobs that bring runs up to date: split, pace, train, sample and score."""

from collections.abc import Sequence

from roofbench.metrics import metrics_of
from roofbench.runs import layout
from roofbench.runs.sample import supplied_samples
from roofbench.workflow import backlog, commands
from roofbench.workflow.jobs import Job, Jobs
from roofbench.workflow.study import Row


def add_run_jobs(jobs: Jobs, rows: Sequence[Row]) -> dict[Row, Job]:
    """Returns the last job of each row that has any."""
    sampled = list(dict.fromkeys([*(row.copy_of for row in rows if row.copy_of), *rows]))
    for row in sampled:
        _check_supplied(row)
    # Nothing starts until every split is known to be possible.
    splits = [
        jobs.add("split", commands.split(study, name), [])
        for study, name in dict.fromkeys((row.study, row.split) for row in sampled)
        if backlog.needs_split(study, name)
    ]
    last = _add_trainings(jobs, list(filter(backlog.needs_training, sampled)), splits)
    for number, row in enumerate(filter(backlog.needs_sampling, sampled)):
        needs, card = [*splits, last.get(row.copy_of or row)], number if row.trains else None
        last[row] = jobs.add("sample", commands.sample(row), needs, [row], card)
    for number, row in enumerate(filter(backlog.needs_scoring, rows)):
        metrics = metrics_of(row.study.task.name)
        card = number if any(metrics[name].needs_device for name in row.metrics) else None
        last[row] = jobs.add("score", commands.score(row), [last.get(row)], [row], card)
    return last


def _add_trainings(jobs: Jobs, rows: Sequence[Row], splits: Sequence[Job]) -> dict[Row, Job]:
    """One process trains all of a card's runs, the paper's methods first."""
    config, needs = jobs.config, list(splits)
    trained = sorted(
        (row for row in rows if row.trains), key=lambda row: row.name not in row.study.task.papers
    )
    # Only the method can check its settings, and it needs torch.
    for row in {row.name: row for row in trained if row.name in row.study.config.settings}.values():
        needs.append(jobs.add("check", commands.check(row), splits))
    lanes = len(config.cards) or (len(trained) if config.cluster else jobs.cores // jobs.threads)
    for study in {row.study for row in trained if row.is_paced and backlog.needs_pace(row.study)}:
        own = [row for row in trained if row.study is study]
        needs.append(jobs.add("pace", commands.pace(study, own, lanes), needs, card=0))
    processes = max(1, len(config.cards)) if config.share > 1 else len(trained)
    groups = [
        *(trained[first::processes] for first in range(processes)),
        *([row] for row in rows if not row.trains),
    ]
    added = (
        jobs.add("train", commands.train(group), needs, group, number if group[0].trains else None)
        for number, group in enumerate(filter(None, groups))
    )
    return {row: job for job in added for row in job.rows}


def _check_supplied(row: Row) -> None:
    """A user's samples are read before any job starts, so that a fault in them costs no time."""
    if row.source and row.label and not (row.source / layout.RUN).is_file() and backlog.needs_sampling(row):
        study = row.study
        supplied_samples(study.task, row.source, study.budget.samples, study.config.scale, study.config.up)
