"""What the commands that read run folders share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from roofbench.runs.scored import Run

run_folders_argument = click.argument(
    "folders", metavar="RUN_FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
published_option = click.option(
    "--published",
    metavar="STUDY_FOLDER",
    type=click.Path(path_type=Path),
    help="In Tables 1 and 2, add columns with this study's figures for the same dataset and split.",
)


def read_published(folder: Path | None, runs: Sequence["Run"]) -> list["Run"]:
    from roofbench.runs.scored import load_study

    if folder is None:
        return []
    wanted = {run.data_key for run in runs}
    published = [run for run in load_study(folder) if run.data_key in wanted]
    if not published:
        click.echo(f"{folder}: holds no runs on this dataset and split, so none are shown.", err=True)
    return published
