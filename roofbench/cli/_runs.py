"""What the commands that read run folders share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from roofbench.cli._options import PATH
from roofbench.errors import unknown_name

if TYPE_CHECKING:
    from roofbench.runs.scored import Run

run_folders_argument = click.argument("folders", metavar="RUN_FOLDER...", nargs=-1, required=True, type=PATH)
published_option = click.option(
    "--published",
    metavar="STUDY_FOLDER",
    type=PATH,
    help="In Tables 1 and 2, add columns with this study's figures for the same dataset and split.",
)
metrics_option = click.option(
    "--metrics",
    metavar="A,B",
    help="Show only these metrics, besides those that decide the ranks.  [default: all that were scored]",
)


def with_metrics(runs: Sequence["Run"], names: str | None) -> list["Run"]:
    """The runs without the scores that were not asked for."""
    from roofbench.metrics import metrics_of
    from roofbench.report.comparison import STAND_INS

    if names is None:
        return list(runs)
    asked = listed(names.lower())
    known = [name for task in sorted({"roofs", *(run.task for run in runs)}) for name in metrics_of(task)]
    if unknown := [name for name in asked if name not in known]:
        raise unknown_name("metric", unknown[0], dict.fromkeys(known))
    asked += [
        STAND_INS[name] for run in runs for name in STAND_INS.keys() & run.about if run.about[name].unfit
    ]

    def shown(run: "Run") -> "Run":
        kept = [
            value.name
            for at, metric in enumerate(metrics_of(run.task).values())
            if not at or metric.name in asked or any(value.limit is not None for value in metric.values)
            for value in metric.values
        ]
        return replace(run, scores={name: score for name, score in run.scores.items() if name in kept})

    return list(map(shown, runs))


def listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def read_published(folder: Path | None, runs: Sequence["Run"]) -> list["Run"]:
    from roofbench.runs.scored import load_study

    if folder is None:
        return []
    wanted = {run.data_key for run in runs}
    published = [run for run in load_study(folder) if run.data_key in wanted]
    if not published:
        click.echo(f"{folder}: holds no runs on this dataset and split, so none are shown.", err=True)
    return published
