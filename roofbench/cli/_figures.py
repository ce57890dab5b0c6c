"""What the commands that draw share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from roofbench.cli._inputs import spare
from roofbench.cli._options import out_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from roofbench.roofs.surface import Shape

MOST_HOUSES = 1000
"""On one page."""

out_option = out_file("A .png, .pdf, .svg or .jpg file, or a stem for both .png and .pdf.", metavar="FIGURE")
bare_option = click.option(
    "--bare", is_flag=True, help="Draw no caption and no ids; print the caption instead."
)


def write(figure: "Figure", out: Path, bare: bool = False) -> None:
    from roofbench.report.render import figure_paths, save

    spare([], *figure_paths(out))
    if bare:
        click.echo(figure.get_label())
    click.echo(f"Wrote {', '.join(map(str, save(figure, out)))}", err=True)


def chosen_roofs(path: Path, count: int, seed: int, **reading: Any) -> tuple[list["Shape"], str]:
    """A seeded choice from a roofs file, a mesh or a city model, and the caption's words for it."""
    from roofbench.choice import chosen_indices
    from roofbench.data.shapes import read_shapes

    shapes = read_shapes(path, **reading)
    shown = [shapes[index] for index in chosen_indices(len(shapes), count, seed)]
    return shown, which(len(shown), len(shapes), path, seed)


def which(shown: int, total: int, path: Path, seed: int) -> str:
    """The caption's words for the roofs taken from a file."""
    if shown == total:
        return f"The {total:,} roofs of {path.name}." if total > 1 else f"The roof of {path.name}."
    return f"{shown:,} of the {total:,} roofs of {path.name}, drawn at random (seed {seed})."
