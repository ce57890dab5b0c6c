from pathlib import Path

import click

from roofbench.cli import _options
from roofbench.cli._inputs import spare
from roofbench.errors import RoofbenchError


@click.command()
@click.argument("dataset")
@click.option(
    "--split",
    "name",
    default="random",
    help="random, validation, leaderboard, fold1..foldK, without3 or without4.",
)
@click.option("--folds", type=click.IntRange(min=1), default=5, help="K, the number of disjoint test sets.")
@click.option("--seed", type=int, default=0)
@click.option("--train-size", type=click.IntRange(min=1), help="Train on this many roofs only.")
@click.option(
    "--test-list",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The ids of the random split's test roofs, one a line.",
)
@_options.scale
@_options.up
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="Folder to write."
)
def command(
    dataset: str,
    name: str,
    folds: int,
    seed: int,
    train_size: int | None,
    test_list: Path | None,
    scale: float | None,
    up: str | None,
    out: Path,
) -> None:
    """Split a dataset into training, test and fresh roofs.

    DATASET is procedural, sga21, sga21-meshes, authors, a roofs file, a zip or folder in the authors' format,
    or meshes: a file, a folder, a zip or a city model.
    """
    from roofbench.data.authors import holds_authors_houses
    from roofbench.data.datasets import NAMED, load_dataset
    from roofbench.data.splits import make_split

    source = Path(dataset).expanduser()
    is_meshes = dataset not in NAMED and source.is_dir() and not holds_authors_houses(source)
    if is_meshes and out.resolve().is_relative_to(source.resolve()):
        raise RoofbenchError(f"{out}: lies in the dataset's folder, and would be read as part of it")
    sides = ("train", "train-fits", "test", "fresh")
    spare([source, test_list], *(out / f"{side}.jsonl" for side in sides))
    split = make_split(load_dataset(dataset, test_list, scale, up), name.lower(), seed, folds, train_size)
    split.write(out)
    sizes = f"{len(split.train)} training, {len(split.test)} test and {len(split.fresh)} fresh"
    click.echo(f"{out}: {sizes} roofs, from the {len(split.dataset.items)} of {split.dataset.label}")
    if split.fits is not None:
        click.echo(f"{out / 'train-fits.jsonl'}: {len(split.fits)} of the training roofs, as primitives")
