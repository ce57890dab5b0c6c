"""From targets and a config to the tables and figures that they mean, and the jobs that those lack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roofbench.benchmarks.task import EVERYTHING, TASKS, Output, task_named
from roofbench.files import digest, write_text
from roofbench.provenance import source_digest
from roofbench.runs import layout
from roofbench.workflow import backlog, commands
from roofbench.workflow.config import parse_config
from roofbench.workflow.jobs import Job, Jobs
from roofbench.workflow.run_jobs import add_run_jobs
from roofbench.workflow.study import Row, Study


@dataclass
class Summary:
    """A table, a figure or the report."""

    study: Study
    output: Output
    rows: list[Row]
    job: Job | None = None

    @property
    def record(self) -> Path:
        return self.study.outputs / f".{self.output.kind}-{self.output.name}"

    def source(self) -> str:
        """A digest of its files, and of all that they were made from."""
        records = (
            row.folder / name for row in self.rows for name in (layout.RUN, layout.SAMPLING, layout.SCORES)
        )
        files = (
            path if path.is_file() else None
            for path in (*records, *commands.output_files(self.study, self.output))
        )
        command = commands.output(self.study, self.output, self.rows)
        return digest(command, source_digest(f"roofbench.cli.{self.output.kind}"), *files)

    def is_current(self) -> bool:
        return self.record.is_file() and self.record.read_text() == self.source()


class Plan:
    def __init__(
        self, targets: Sequence[str], given: Mapping[str, Any], cores: int, verbose: bool = False
    ) -> None:
        # Where tasks share a key, such as `dataset`, it is for the first task that a target names.
        tasks = list(map(task_named, TASKS))
        tasks.sort(key=lambda task: EVERYTHING not in targets and task.targets.keys().isdisjoint(targets))
        self.studies = [Study(task, parse_config(given, task, tasks[:at])) for at, task in enumerate(tasks)]
        self.jobs = Jobs(self.studies[0].config, cores, verbose)
        self.summaries = {
            (study, output): Summary(
                study, output, [row for table in output.tables for row in study.rows(table)]
            )
            for target in targets
            for study, output in self._outputs_of(target)
        }
        rows = dict.fromkeys(row for summary in self.summaries.values() for row in summary.rows)
        last = add_run_jobs(self.jobs, list(rows))
        for summary in self.summaries.values():
            if summary.output.kind == "report":
                summary.rows = list(dict.fromkeys([*summary.rows, *self._rows_at_hand(rows)]))
            needs = [last[row] for row in summary.rows if row in last]
            if needs or not summary.is_current():
                command = commands.output(summary.study, summary.output, summary.rows, verbose)
                summary.job = self.jobs.add("summarise", command, needs)

    def stamps_of(self, target: str) -> list[str]:
        wanted = (self.summaries.get(key) for key in self._outputs_of(target))
        return [summary.job.stamp for summary in wanted if summary and summary.job]

    def record_summaries(self) -> None:
        for summary in self.summaries.values():
            if summary.job and summary.job.is_done:
                write_text(summary.record, summary.source())

    def _outputs_of(self, target: str) -> list[tuple[Study, Output]]:
        return [
            (study, output)
            for study in self.studies
            for name, outputs in study.task.targets.items()
            for output in outputs
            if name == target or (target == EVERYTHING and _is_always_possible(study, output))
        ]

    def _rows_at_hand(self, wanted: Mapping[Row, None]) -> list[Row]:
        """Those of every table that is being made, or is up to date."""

        def is_at_hand(row: Row) -> bool:
            return row in wanted or (
                (row.folder / layout.SCORES).is_file() and not backlog.needs_scoring(row)
            )

        tables = (study.rows(table) for study in self.studies for table in study.task.tables)
        return [row for rows in tables if all(map(is_at_hand, rows)) for row in rows]


def _is_always_possible(study: Study, output: Output) -> bool:
    """The leaderboard needs spare roofs, which only the default dataset is sure to have."""
    is_usual = study.dataset == study.task.datasets[0] and not {"split", "folds"} & study.config.given.keys()
    return is_usual or not any(study.task.tables[table].samples_of for table in output.tables)
