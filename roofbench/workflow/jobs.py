"""The jobs that bring some targets up to date, for Snakemake to schedule.

Snakemake judges by dates, and deletes a job's outputs before it runs and when it fails. So it is told of no
result: each job declares only an empty stamp, in a folder that lasts for one invocation.
"""

import json
import shlex
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from roofbench.benchmarks.task import EVERYTHING, TASKS, Output, task_named
from roofbench.errors import RoofbenchError
from roofbench.files import write_text
from roofbench.metrics import metrics_of
from roofbench.runs import layout
from roofbench.runs.sample import supplied_samples
from roofbench.workflow import backlog, commands
from roofbench.workflow.config import parse_config
from roofbench.workflow.study import Row, Study

Runs = Sequence[tuple[Study, Row]]


@dataclass
class Job:
    stamp: str
    command: str
    needs: list[str]
    cluster_gpus: int
    """What it asks of a cluster."""
    cuda_processes: int
    """What it counts against this machine's limit. Shared training is one process a card, and counts none."""

    @property
    def log(self) -> Path:
        return Path(self.stamp).with_suffix(".log")


@dataclass
class Jobs:
    targets: Sequence[str]
    given: Mapping[str, Any]
    cores: int
    verbose: bool = False
    folder: Path = field(default_factory=lambda: Path(".snakemake/roofbench", uuid.uuid4().hex[:8]))

    def __post_init__(self) -> None:
        self.by_stamp: dict[str, Job] = {}
        self.runs: dict[str, Runs] = {}
        """The runs that each job works on."""
        self.outputs: dict[tuple[Study, Output], tuple[str, list[Row], str | None]] = {}
        """For each: its command, its rows, and its job's stamp if it has one."""
        self.studies = self._studies()
        self.threads = 1 if self.studies[0].config.device == "cuda" else max(1, self.cores // 6)
        wanted = dict.fromkeys(pair for target in self.targets for pair in self.outputs_of(target))
        runs = [(study, row) for study, made in wanted for table in made.tables for row in study.rows(table)]
        scored = self._plan_runs(list(dict.fromkeys(runs)))
        for study, made in wanted:
            self._plan_output(study, made, scored)

    def outputs_of(self, target: str) -> list[tuple[Study, Output]]:
        """Everything includes a table that needs spare roofs only on the dataset that always has them."""
        return [
            (study, made)
            for study in self.studies
            for name, outputs in study.task.targets.items()
            for made in outputs
            if name == target or (target == EVERYTHING and _is_routine(study, made))
        ]

    def stamps_of(self, target: str) -> list[str]:
        planned = (self.outputs[pair] for pair in self.outputs_of(target) if pair in self.outputs)
        return [stamp for _, _, stamp in planned if stamp]

    def job(self, stamp: str) -> Job:
        """On a cluster's node, the job is one that another process planned."""
        return self.by_stamp.get(stamp) or Job(**json.loads(Path(stamp).with_suffix(".json").read_text()))

    def write(self) -> None:
        for stamp, job in self.by_stamp.items():
            write_text(Path(stamp).with_suffix(".json"), json.dumps(asdict(job)))

    def note_outputs(self) -> None:
        """Records what each table and figure that was just made came from."""
        for (study, made), (_, _, stamp) in self.outputs.items():
            if stamp and Path(stamp).exists():
                write_text(_source_file(study, made), self._output_source(study, made))

    def _studies(self) -> list[Study]:
        """Where tasks share a key, such as `dataset`, it is for the first task that a target names."""
        tasks = sorted(map(task_named, TASKS), key=lambda task: task.targets.keys().isdisjoint(self.targets))
        tasks = list(map(task_named, TASKS)) if EVERYTHING in self.targets else tasks
        return [
            Study(task, parse_config(self.given, task, tasks[:place])) for place, task in enumerate(tasks)
        ]

    def _add(
        self, rule: str, command: str, needs: Iterable[str | None], runs: Runs = (), card: int | None = None
    ) -> str:
        config, stamp = self.studies[0].config, f"{self.folder}/{rule}/{len(self.by_stamp)}.done"
        on_gpu = card is not None and config.device == "cuda"
        if config.cards or not on_gpu:
            visible = config.cards[card % len(config.cards)] if card is not None and on_gpu else ""
            command = f"CUDA_VISIBLE_DEVICES={shlex.quote(visible)} {command}"
        here = bool(config.cards) and not (rule == "train" and config.share > 1)
        needed = list(dict.fromkeys(filter(None, needs)))
        job = self.by_stamp[stamp] = Job(
            stamp, command, needed, int(on_gpu and not config.cards), int(on_gpu and here)
        )
        job.command += "" if self.verbose else f" > {job.log} 2>&1"
        self.runs[stamp] = runs
        return stamp

    def _plan_runs(self, runs: Runs) -> dict[Row, str]:
        """Returns the stamp of each row that has to be scored."""
        sampled = list(dict.fromkeys([*((study, row.copy_of) for study, row in runs if row.copy_of), *runs]))
        for study, row in sampled:
            _check_supplied(study, row)
        # Nothing starts until every split is known to be possible.
        splits = [
            self._add("split", commands.split(study, name), [])
            for study, name in dict.fromkeys((study, row.split) for study, row in sampled)
            if backlog.needs_split(study, name)
        ]
        ready = self._plan_training([pair for pair in sampled if backlog.needs_training(*pair)], splits)
        for number, (study, row) in enumerate(sampled):
            if backlog.needs_sampling(study, row):
                needs, card = [*splits, ready.get(row.copy_of or row)], number if study.trains(row) else None
                ready[row] = self._add("sample", commands.sample(study, row), needs, [(study, row)], card)
        return {
            row: self._add(
                "score",
                commands.score(study, row),
                [ready.get(row)],
                [(study, row)],
                _card_to_score(study, number),
            )
            for number, (study, row) in enumerate(runs)
            if backlog.needs_scoring(study, row)
        }

    def _plan_training(self, runs: Runs, splits: list[str]) -> dict[Row, str]:
        """One process trains all of a card's runs, the paper's methods first."""
        study, config = self.studies[0], self.studies[0].config
        trained = sorted(
            (pair for pair in runs if pair[0].trains(pair[1])),
            key=lambda pair: pair[1].name not in pair[0].task.papers,
        )
        cards = max(1, len(config.cards))
        groups = (
            [trained[card::cards] for card in range(cards)]
            if config.share > 1
            else [[pair] for pair in trained]
        )
        needs = list(splits)
        if backlog.needs_pace(study) and any(own.is_paced(row) for own, row in trained):
            lanes = (
                len(groups)
                if config.share > 1 or config.cluster
                else cards
                if config.cards
                else self.cores // self.threads
            )
            rows = [row for own, row in trained if own is study]
            needs.append(self._add("pace", commands.pace(study, rows, lanes), splits, card=0))
        stamps: dict[Row, str] = {}
        for card, group in enumerate(filter(None, groups)):
            stamps |= dict.fromkeys(
                (row for _, row in group), self._add("train", commands.train(group), needs, group, card)
            )
        return stamps | {
            pair[1]: self._add("train", commands.train([pair]), needs, [pair])
            for pair in runs
            if pair not in trained
        }

    def _plan_output(self, study: Study, made: Output, scored: Mapping[Row, str]) -> None:
        tables = [(study, table) for table in made.tables]
        if made.kind == "report":  # it also shows the other tables that are being made or are up to date
            others = ((own, table) for own in self.studies for table in own.task.tables)
            tables += [pair for pair in others if pair not in tables and _is_at_hand(*pair, scored)]
        rows = [row for own, table in tables for row in own.rows(table)]
        metrics = list(dict.fromkeys(name for own, _ in tables for name in own.config.metrics))
        needs, record = [scored[row] for row in rows if row in scored], _source_file(study, made)
        self.outputs[study, made] = plain = commands.output(study, made, rows, metrics, False), rows, None
        if needs or not record.is_file() or record.read_text() != self._output_source(study, made):
            stamp = self._add("summarise", commands.output(study, made, rows, metrics, self.verbose), needs)
            self.outputs[study, made] = *plain[:2], stamp

    def _output_source(self, study: Study, made: Output) -> str:
        command, rows, _ = self.outputs[study, made]
        return backlog.output_source(command, made.kind, rows, commands.output_files(study, made))


def _is_routine(study: Study, made: Output) -> bool:
    is_copied = any(study.task.tables[table].samples_of for table in made.tables)
    return not is_copied or (
        study.dataset == study.task.datasets[0] and study.config.split == "random" and not study.config.folds
    )


def _is_at_hand(study: Study, table: str, scored: Mapping[Row, str]) -> bool:
    return all(
        row in scored or ((row.folder / layout.SCORES).is_file() and not backlog.needs_scoring(study, row))
        for row in study.rows(table)
    )


def _card_to_score(study: Study, number: int) -> int | None:
    return (
        number
        if any(metrics_of(study.task.name)[name].needs_device for name in study.config.metrics)
        else None
    )


def _source_file(study: Study, made: Output) -> Path:
    return study.outputs / f".{made.kind}-{made.name}"


def _check_supplied(study: Study, row: Row) -> None:
    """A user's samples are read before any job starts, so that a fault in them costs no time."""
    if row.source and row.label and not (row.source / layout.RUN).is_file():
        if not row.source.exists():
            raise RoofbenchError(f"{row.source}: no such file or folder")
        if backlog.needs_sampling(study, row):
            supplied_samples(
                study.task, row.source, study.budget.samples, study.config.scale, study.config.up
            )
