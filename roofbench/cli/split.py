from pathlib import Path

import click

from roofbench.cli._inputs import spare


@click.command()
@click.argument("dataset")
@click.option(
    "--split", "name", default="random", help="random, validation, fold1..foldK, without3 or without4."
)
@click.option("--folds", type=click.IntRange(min=1), default=5, help="K, the number of disjoint test sets.")
@click.option("--seed", type=int, default=0)
@click.option("--train-size", type=click.IntRange(min=1), help="Train on this many roofs only.")
@click.option(
    "--test-list",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The ids of the random split's test roofs, one a line.",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="Folder to write."
)
def command(
    dataset: str, name: str, folds: int, seed: int, train_size: int | None, test_list: Path | None, out: Path
) -> None:
    """Split a dataset into training, test and fresh roofs.

    DATASET is procedural, sga21, authors, a roofs file, or a zip or folder in the authors' format.
    """
    from roofbench.data.datasets import load_dataset
    from roofbench.data.splits import make_split

    spare([Path(dataset).expanduser()], *(out / f"{side}.jsonl" for side in ("train", "test", "fresh")))
    split = make_split(load_dataset(dataset, test_list), name.lower(), seed, folds, train_size)
    split.write(out)
    sizes = f"{len(split.train)} training, {len(split.test)} test and {len(split.fresh)} fresh"
    click.echo(f"{out}: {sizes} roofs, from the {len(split.dataset.roofs)} of {split.dataset.label}")
