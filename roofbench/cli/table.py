"""roofbench table"""

from functools import partial
from pathlib import Path

import click

from roofbench.cli._runs import published_option, read_published, run_folders_argument


@click.command("table")
@click.argument(
    "name",
    type=click.Choice(["table1", "table2", "diagnostics", "claims", "floorplans"], case_sensitive=False),
)
@run_folders_argument
@click.option(
    "--out", metavar="STEM", type=click.Path(path_type=Path), help="Write STEM.md, STEM.csv and STEM.tex."
)
@published_option
def command(name: str, folders: tuple[Path, ...], out: Path | None, published: Path | None) -> None:
    """Print a table of scored runs, and write it as Markdown, CSV and LaTeX.

    A run folder is results/DATASET/BUDGET/SPLIT/METHOD/seedS. Rows follow the order of the folders, and
    the seeds and folds of one method share a row.
    """
    from roofbench.report.tables import claims, floorplans, results
    from roofbench.report.tables.files import write_table
    from roofbench.report.tables.terminal import to_terminal
    from roofbench.runs.scored import load_runs

    runs = load_runs(folders)
    if name in ("table1", "table2"):
        table = getattr(results, name)(runs, read_published(published, runs))
    else:
        table = getattr({"claims": claims, "floorplans": floorplans}.get(name, results), name)(runs)
    written = write_table(table, out) if out else []
    click.echo(to_terminal(table))
    if written:
        click.echo(f"Wrote {', '.join(map(str, written))}", err=True)


def alias(name: str) -> click.Command:
    """`roofbench table NAME`, as a command of another group."""
    assert command.callback
    callback, help = partial(command.callback, name), f"The same as `roofbench table {name}`."
    return click.Command("table", callback=callback, params=command.params[1:], help=help)
