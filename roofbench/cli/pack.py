from pathlib import Path

import click

from roofbench.cli import _options
from roofbench.errors import RoofbenchError


@click.command("pack")
@click.argument("study", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--without-data", is_flag=True, help="Hold only the ids of a named dataset's roofs.")
@_options.out_folder
def command(study: Path, without_data: bool, out: Path) -> None:
    """Copy a STUDY's sampled runs, compressed and with no weights, to score elsewhere or to publish."""
    from roofbench.runs.pack import pack

    if not (runs := pack(study, out, not without_data)):
        raise RoofbenchError(f"{study}: holds no sampled runs, as SPLIT/METHOD/seedS/samples.json")
    click.echo(f"{out}: {runs} runs", err=True)
