import json
from pathlib import Path
from typing import Any

import click

from roofbench.benchmarks import floorplans as study
from roofbench.cli import _figures, _options, figure, table
from roofbench.cli import train as training
from roofbench.cli._inputs import spare
from roofbench.errors import RoofbenchError
from roofbench.files import FORMAT, read_record, write_record

_MOST_PICTURED = 35
_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_plans = click.option(
    "--plans", default="procedural", help="procedural, a .npy file in LIFULL's layout, or a plans file."
)


@click.group("floorplans")
def command() -> None:
    """House-GAN on floorplans: room layouts from bubble diagrams."""


@command.command()
@_plans
@click.option(
    "--group",
    type=click.Choice(list("ABCDE"), case_sensitive=False),
    default=study.DEFAULT_GROUP,
    help="The room counts held out: A 1-3, B 4-6, C 7-9, D 10-12, E 13 or more.",
)
@click.option(
    "--test-plans", type=click.IntRange(min=1), default=study.MOST_TEST_PLANS, help="The most to test on."
)
@click.option("--out", required=True, type=_FOLDER, help="Gets train.jsonl, test.jsonl and split.json.")
def split(plans: str, group: str, test_plans: int, out: Path) -> None:
    """Hold out one group of plans for testing."""
    from roofbench.data.floorplans.datasets import load_plans, split_plans, write_split

    spare([Path(plans)], out / "train.jsonl", out / "test.jsonl")
    write_split(made := split_plans(load_plans(plans), group, test_plans), out)
    trained, tested = len(made.train), len(made.test)
    click.echo(f"{out}: {trained:,} training plans, and {tested:,} test plans of group {group}", err=True)


@command.command(params=[one for one in training.command.params if one.name not in ("method", "dataset")])
@click.argument("method", type=click.Choice(study.METHODS, case_sensitive=False), default=study.METHODS[0])
@_plans
def train(
    method: str, plans: str, budget: str | None, steps: int | None, overrides: tuple[str, ...], **options: Any
) -> None:
    """Train on every plan given. The same command again resumes the run."""
    from roofbench.data.floorplans.datasets import load_plans

    budget = budget and budget.lower()
    study.plan_budget(budget or "quick")
    settings, dataset = training.given_settings(overrides, steps), load_plans(plans)

    from roofbench.floorplans.training import plan_run
    from roofbench.methods.shared.run import train_together

    budget = budget or training.usual_budget(options["device"])
    run = plan_run(method, dataset.items, budget=budget, settings=settings, **options)
    train_together([training.announced(run, "plans")])


@command.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("test", type=_FILE)
@click.option(
    "-n", "each", type=click.IntRange(1, 1000), default=study.SAMPLES_A_PLAN, help="Layouts a plan."
)
@_options.seed
@_options.device
@click.option("--record", type=_FILE, help="Also write the number of layouts and their seed.")
@click.option("--out", required=True, type=_FILE, help="The layouts file.")
def sample(run: Path, test: Path, each: int, seed: int, device: str, record: Path | None, out: Path) -> None:
    """Draw layouts from the trained RUN folder, for the diagram of each plan in TEST."""
    from roofbench.floorplans.file import plans_digest, read_plans, write_plans

    spare([test], out, record)
    diagrams = [plan.diagram() for plan in read_plans(test)]

    from roofbench.floorplans.training import sample_layouts

    layouts = sample_layouts(run, diagrams, each, seed, device)
    write_plans(out, layouts)
    if record:
        sources = {"run_digest": read_record(run / "run.json").get("digest"), "digest": plans_digest(layouts)}
        write_record(record, {"requested": len(layouts), "delivered": len(layouts), "seed": seed} | sources)
    click.echo(f"{out}: {each:,} layouts for each of {len(diagrams):,} plans", err=True)


@command.command()
@click.argument("test", type=_FILE)
@click.argument("layouts", type=_FILE)
@click.option("--metrics", default="compatibility,fid", help="Either or both.")
@click.option(
    "--fid-plans",
    "fid_references",
    type=click.IntRange(min=2),
    help="For FID, a seeded choice of this many plans.",
)
@_options.backbone
@_options.device
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with details in `about`.")
@click.option("--out", type=_FILE, help="Write that JSON to a file.")
def score(test: Path, layouts: Path, metrics: str, as_json: bool, out: Path | None, **options: Any) -> None:
    """Score LAYOUTS, each of which has the id of the plan in TEST whose diagram it was drawn for."""
    from roofbench.cli.score import as_text
    from roofbench.floorplans.file import read_plans
    from roofbench.floorplans.scores import layouts_by_plan
    from roofbench.metrics.scores import score as score_of

    spare([test, layouts], out)
    plans, drawn = read_plans(test), read_plans(layouts, layouts=True)
    try:
        layouts_by_plan(plans, drawn)
    except RoofbenchError as error:
        raise RoofbenchError(f"{layouts}: {error}") from error
    scores = score_of(plans, drawn, metrics.split(","), task="floorplans", **options)
    click.echo(json.dumps({"format": FORMAT, **scores}) if as_json else as_text(scores))
    if out:
        write_record(out, scores)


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
    spare([path], out)

    from roofbench.floorplans.training import sample_layouts

    layouts = sample_layouts(run, [diagram], number, seed, device)
    write_plans(out, layouts)
    click.echo(f"{out}: {number:,} layouts", err=True)

    from roofbench.report.figures.layouts import diagram_sheet

    shown = layouts[:_MOST_PICTURED]
    caption = (
        f"The first {len(shown)} of {number:,} layouts (seed {seed}). "
        "Under each is the number of room pairs whose adjacency is not the diagram's."
    )
    _figures.write(diagram_sheet(diagram, shown, caption), picture)
