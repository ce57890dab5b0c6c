"""Options that several commands share."""

import click

from roofbench.metrics.inception.backbones import TIMM

backbone = click.option("--backbone", default=TIMM, help="FID's weights: these, or pytorch-fid.")
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="auto is a GPU if there is one.",
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
