from pathlib import Path
from typing import Any

import click

from roofbench.cli import _options
from roofbench.cli._inputs import spare
from roofbench.cli._options import COUNT, INPUT


@click.command("adopt")
@click.option(
    "--samples",
    required=True,
    type=INPUT,
    help="A roofs file, meshes, or a sampled run.",
)
@click.option("--label", help="The row's name.  [default: the file's]")
@click.option("--number", type=COUNT, default=1000, help="The table's sample count.")
@click.option("--budget", default="paper", help="The budget of the table that the row joins.")
@click.option("--floor", is_flag=True, help="They are the split's fresh roofs, which may be fewer.")
@_options.seed
@_options.scale
@_options.up
@_options.task
@_options.out_folder
def command(task: str, samples: Path, out: Path, **options: Any) -> None:
    """Make a run folder from samples generated elsewhere, so that they can be a row of the tables."""
    from roofbench.benchmarks.task import task_named
    from roofbench.runs import layout
    from roofbench.runs.sample import adopt

    spare([samples], out / layout.SAMPLES)
    adopt(task_named(task), samples, out, **options)
