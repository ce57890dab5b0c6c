"""What the commands that draw share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from roofbench.cli._inputs import spare

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_HOUSES = 1000
"""On one page."""

out_option = click.option(
    "--out",
    required=True,
    metavar="FIGURE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .png, .pdf, .svg or .jpg file, or a stem, which gets both .png and .pdf.",
)
bare_option = click.option(
    "--bare", is_flag=True, help="Draw no caption and no ids; print the caption instead."
)


def write(figure: "Figure", out: Path, bare: bool = False) -> None:
    from roofbench.report.render import figure_paths, save

    spare([], *figure_paths(out))
    if bare:
        click.echo(figure.get_label())
    click.echo(f"Wrote {', '.join(map(str, save(figure, out)))}", err=True)


def which(shown: int, total: int, path: Path, seed: int) -> str:
    """The caption's words for the roofs taken from a file."""
    if shown == total:
        return f"The {total:,} roofs of {path.name}." if total > 1 else f"The roof of {path.name}."
    return f"{shown:,} of the {total:,} roofs of {path.name}, drawn at random (seed {seed})."
