from pathlib import Path
from typing import Any

import click

from roofbench.cli import _options
from roofbench.cli._options import COUNT
from roofbench.errors import RoofbenchError


@click.command()
@click.argument("dataset")
@click.option(
    "--split",
    "name",
    default="random",
    help="random, validation, leaderboard, fold1..foldK, without3 or without4.",
)
@click.option("--folds", type=COUNT, help="K, the number of disjoint test sets.  [default: 5]")
@click.option("--seed", type=int, default=0)
@click.option("--train-size", type=COUNT, help="Train on this many roofs only.")
@click.option(
    "--test-list",
    type=click.Path(exists=True, dir_okay=False),
    help="The ids of the random split's test roofs, one a line.",
)
@_options.scale
@_options.up
@click.option("--test-size", type=COUNT, help="For floorplans and footprints: the most to test on.")
@click.option("--keep-edits", is_flag=True, help="Leave files that you replaced, if the split is unchanged.")
@_options.task
@_options.out_folder
def command(dataset: str, name: str, task: str, keep_edits: bool, out: Path, **options: Any) -> None:
    """Split a dataset into training, test and fresh roofs.

    DATASET is procedural, sga21, sga21-meshes, authors, a roofs file, a zip or folder in the authors' format,
    or meshes: a file, a folder, a zip or a city model.
    """
    from roofbench.benchmarks.task import SplitOptions, task_named
    from roofbench.runs import layout
    from roofbench.runs.split import write_split

    own, source = task_named(task), Path(dataset).expanduser()
    if dataset not in own.datasets and source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        raise RoofbenchError(f"{out}: lies in the dataset's folder, and would be read as part of it")
    for given in filter(None, [None if dataset in own.datasets else source, options["test_list"]]):
        if Path(given).resolve() in [(out / file).resolve() for file in layout.SPLIT_FILES]:
            raise RoofbenchError(f"{given}: is an input, which this would overwrite; choose another folder")
    split = write_split(own, dataset, name.lower(), SplitOptions(**options), out, keep_edits)
    sizes = f"{len(split.train)} training, {len(split.test)} test and {len(split.fresh)} fresh"
    click.echo(f"{out}: {sizes} {own.noun}, from the {len(split.dataset.items)} of {split.dataset.label}")
    if split.fits is not None:
        click.echo(f"{out / layout.FITS}: {len(split.fits)} of the training roofs, as primitives")
