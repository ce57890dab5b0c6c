"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from roofbench.metrics.inception.backbones import TIMM

PATH, FILE = click.Path(path_type=Path), click.Path(dir_okay=False, path_type=Path)
INPUT, COUNT = click.Path(exists=True, path_type=Path), click.IntRange(min=1)


def out_file(help: str, **more: Any) -> Callable[..., Any]:
    return click.option("--out", required=True, type=FILE, help=help, **more)


backbone = click.option("--backbone", default=TIMM, help="FID's weights: these, or pytorch-fid.")
device = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", help="auto prefers a GPU."
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
scale = click.option(
    "--scale",
    type=float,
    metavar="METRES_PER_UNIT",
    help="For meshes and city models: 0.3048 for feet. By default the file's own unit, or else metres.",
)
up = click.option(
    "--up",
    type=click.Choice(["x", "y", "z", "-x", "-y", "-z"], case_sensitive=False),
    help="The meshes' up axis. By default Y for glTF, and otherwise found from each file's shape.",
)
task = click.option("--task", default="roofs", help="roofs, floorplans or footprints.")
out_folder = click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write."
)
