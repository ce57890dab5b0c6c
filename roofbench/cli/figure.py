"""`roofbench figure`: the paper's figures from run folders, and a sheet of any roofs."""

import importlib
from pathlib import Path
from typing import Any

import click

from roofbench.cli import _options
from roofbench.cli._figures import MOST_HOUSES, bare_option, chosen_roofs, out_option, write
from roofbench.cli._options import INPUT
from roofbench.cli._runs import run_folders_argument


@click.group("figure")
def command() -> None:
    """Draw a figure from scored runs, or a sheet of any roofs."""


def _of_runs(name: str, module: str, help: str) -> click.Command:
    """The command that draws the function `name` of a module in `roofbench.report.figures`."""

    @command.command(name, help=help)
    @run_folders_argument
    @out_option
    @_options.seed
    @bare_option
    def draw(folders: tuple[Path, ...], out: Path, seed: int, bare: bool) -> None:
        from roofbench.runs.scored import load_runs

        figure = getattr(importlib.import_module(f"roofbench.report.figures.{module}"), name)
        write(figure(load_runs(folders), seed, bare), out, bare)

    return draw


_of_runs("figure4", "of_runs", "Random samples of each method, Roof-GAN's by primitive count.")
_of_runs("figure5", "of_runs", "Random test roofs above each method's nearest sample.")
_of_runs("progress", "progress", "RMMD against training steps, with the controls as lines.")
_of_runs("footprints", "footprints", "Footprints with their true roofs and each method's.")
floorplans = _of_runs(
    "floorplans", "floorplans", "Diagrams, their true plans and samples, and the learning curve."
)


@command.command()
@click.argument("roofs", type=INPUT)
@out_option
@click.option("-n", "count", type=click.IntRange(1, MOST_HOUSES), default=80, help="Draw at most this many.")
@_options.seed
@_options.scale
@_options.up
@bare_option
def sheet(roofs: Path, out: Path, bare: bool, **choice: Any) -> None:
    """The houses of a roofs file, mesh or city model, with their ids."""
    from roofbench.report.figures.sheets import roof_sheet

    shown, words = chosen_roofs(roofs, **choice)
    write(roof_sheet(shown, f"{words} Each house is scaled to its cell.", bare), out, bare)
