"""roofbench table"""

import importlib
import re
from functools import partial
from pathlib import Path

import click

from roofbench.cli import _runs
from roofbench.cli._inputs import spare
from roofbench.cli._options import PATH

TABLES = {
    "table1": "results",
    "table2": "results",
    "diagnostics": "results",
    "claims": "claims",
    "leaderboard": "leaderboard",
    "floorplans": "floorplans",
    "footprints": "leaderboard",
}
"""Each is a function of this name, in that module of `roofbench.report.tables`."""


@click.command("table")
@click.argument("name", type=click.Choice(list(TABLES), case_sensitive=False))
@_runs.run_folders_argument
@click.option("--out", metavar="STEM", type=PATH, help="Write STEM.md, STEM.csv and STEM.tex.")
@_runs.published_option
@_runs.metrics_option
@click.option(
    "--rows", metavar="A,B", default="", help="Only these methods (or claims, by number), in this order."
)
@click.option("--columns", metavar="A,B", default="", help="Only these columns, named as in the CSV file.")
@click.option("--label", help="The LaTeX table's label.  [default: tab:NAME]")
@click.option("--verbose", "-v", is_flag=True, help="Print every column, and what each means.")
def command(
    name: str,
    folders: tuple[Path, ...],
    out: Path | None,
    published: Path | None,
    metrics: str | None,
    rows: str,
    columns: str,
    label: str | None,
    verbose: bool,
) -> None:
    """Print a table of scored runs, and write it as Markdown, CSV and LaTeX.

    A run folder is results/DATASET/BUDGET/SPLIT/METHOD/seedS. The seeds and folds of one method share a row.
    """
    from roofbench.report.tables.files import table_paths, write_table
    from roofbench.report.tables.terminal import in_short, to_terminal
    from roofbench.runs.scored import load_runs

    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._/-]+", label):
        raise click.BadParameter("use only letters, digits and : . _ / -", param_hint="--label")
    spare([], *(table_paths(out) if out else ()))
    runs = _runs.with_metrics(load_runs(folders), metrics)
    make = getattr(importlib.import_module(f"roofbench.report.tables.{TABLES[name]}"), name)
    if name in ("table1", "table2"):
        make = partial(make, published=_runs.with_metrics(_runs.read_published(published, runs), metrics))
    table = make(runs)
    table = table.with_rows(_runs.listed(rows)) if _runs.listed(rows) else table
    table = table.with_columns(_runs.listed(columns)) if _runs.listed(columns) else table
    written = write_table(table, out, label or f"tab:{name}") if out else []
    click.echo(to_terminal(table) if verbose or columns else in_short(table))
    if written:
        click.echo("\n".join(["The whole table is in", *(f"  {path}" for path in written)]), err=True)


def alias(name: str) -> click.Command:
    """`roofbench table NAME`, as a command of another group."""
    assert command.callback
    callback, help = partial(command.callback, name), f"The same as `roofbench table {name}`."
    return click.Command("table", callback=callback, params=command.params[1:], help=help)
