"""The common commands, under the names and options that the floorplan study documents."""

from pathlib import Path
from typing import Any

import click

from roofbench.benchmarks.budgets import DEFAULT_GROUP, MOST_TEST_PLANS
from roofbench.cli import _figures, _options, figure, sample, score, split, table, train
from roofbench.cli._options import COUNT, FILE
from roofbench.errors import RoofbenchError

_MOST_PICTURED = 35
_plans = click.option(
    "--plans",
    "dataset",
    default="procedural",
    help="procedural, a .npy file in LIFULL's layout, or a plans file.",
)


@click.group("floorplans")
def command() -> None:
    """House-GAN on floorplans: room layouts from bubble diagrams."""


def _like(common: click.Command, *names: str) -> list[click.Parameter]:
    return [one for one in common.params if one.name in names]


def _call(common: click.Command, **arguments: Any) -> None:
    click.get_current_context().invoke(common, **arguments)


@command.command("split")
@_plans
@click.option(
    "--group",
    type=click.Choice(list("ABCDE"), case_sensitive=False),
    default=DEFAULT_GROUP,
    help="The room counts held out: A 1-3, B 4-6, C 7-9, D 10-12, E 13 or more.",
)
@click.option("--test-plans", type=COUNT, default=MOST_TEST_PLANS, help="The most to test on.")
@_options.out_folder
def split_plans(group: str, test_plans: int, **options: Any) -> None:
    """Hold out one group of plans for testing."""
    _call(split.command, task="floorplans", name=f"group{group}", test_size=test_plans, **options)


@command.command(
    "train", params=[one for one in train.command.params if one.name not in ("method", "dataset", "task")]
)
@click.argument("method", default="house-gan")
@_plans
def train_on_plans(**options: Any) -> None:
    """Train on every plan given. The same command again resumes the run."""
    _call(train.command, task="floorplans", **options)


@command.command("sample", params=_like(sample.command, "run", "number", "seed", "device", "record", "out"))
@click.argument("test", type=FILE)
def sample_layouts(**options: Any) -> None:
    """Draw layouts from the trained RUN folder, for the diagram of each plan in TEST."""
    _call(sample.command, **options)


@command.command(
    "score", params=_like(score.command, "reference", "samples", "backbone", "device", "as_json", "out")
)
@click.option("--metrics", default="compatibility,fid", help="Either or both.")
@click.option(
    "--fid-plans",
    "fid_references",
    type=click.IntRange(min=2),
    help="For FID, a seeded choice of this many plans.",
)
def score_layouts(**options: Any) -> None:
    """Score the layouts in SAMPLES. Each has the id of the REFERENCE plan whose diagram it was drawn for."""
    _call(score.command, task="floorplans", **options)


command.add_command(table.alias("floorplans"))
command.add_command(figure.floorplans, "figure")


def sample_diagram(run: Path, path: Path, number: int, seed: int, device: str, out: Path) -> None:
    """What `roofbench sample --diagram` does."""
    from roofbench.floorplans.diagram_file import read_diagram
    from roofbench.floorplans.file import write_plans

    diagram, picture = read_diagram(path), out.with_suffix(".png")
    if out.suffix.lower() == ".png":
        raise RoofbenchError(
            f"{out}: --out names the layouts file, such as layouts.jsonl; the picture goes beside it"
        )

    import torch

    from roofbench.floorplans.best import best_layouts
    from roofbench.methods.shared.device import Random, choose_device
    from roofbench.runs.records import finished_run
    from roofbench.runs.train import load_model

    if (record := finished_run(run)).task != "floorplans":
        raise RoofbenchError(f"{run}: holds a run of {record.method[:80]}, which does not draw floorplans")
    chosen = choose_device(device)
    method, random = load_model(run, chosen), Random(seed, chosen)
    with torch.inference_mode():
        layouts, drawn = best_layouts(diagram, lambda count: method.draw([diagram] * count, random), number)
    if not layouts:
        raise RoofbenchError(
            f"{path}: none of the {drawn:,} layouts that {run} drew has every room; "
            "train it for longer, or on plans more like this one"
        )
    write_plans(out, layouts)
    click.echo(
        f"{out}: {len(layouts):,} of {number:,} layouts, each with every room; the best of {drawn:,} drawn",
        err=True,
    )

    from roofbench.report.figures.layouts import diagram_sheet

    shown = layouts[:_MOST_PICTURED]
    caption = (
        f"The best {len(shown)} of {drawn:,} layouts drawn (seed {seed}); those that lack the fewest "
        "of the diagram's edges come first. "
        "Under each is the number of room pairs whose adjacency is not the diagram's."
    )
    _figures.write(diagram_sheet(diagram, shown, caption), picture)
