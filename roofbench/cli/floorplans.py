from pathlib import Path
from typing import Any

import click

from roofbench.benchmarks import floorplans as study
from roofbench.cli import _options
from roofbench.cli.train import command as train_roofs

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
    from roofbench.floorplans.datasets import load_plans, write_split

    trained, tested = write_split(load_plans(plans), group, test_plans, out)
    click.echo(f"{out}: {trained:,} training plans, and {tested:,} test plans of group {group}", err=True)


@command.command(params=[one for one in train_roofs.params if one.name not in ("method", "dataset")])
@click.argument("method", type=click.Choice(study.METHODS, case_sensitive=False), default=study.METHODS[0])
@_plans
def train(
    method: str, plans: str, budget: str | None, steps: int | None, overrides: tuple[str, ...], **options: Any
) -> None:
    """Train on every plan given. The same command again resumes the run."""
    from roofbench.floorplans.datasets import load_plans

    study.plan_budget((budget or "quick").lower())
    settings: dict[str, Any] = dict(override.partition("=")[::2] for override in overrides)
    settings |= {"steps": steps} if steps else {}
    dataset = load_plans(plans)

    from roofbench.floorplans.training import plan_run
    from roofbench.methods.shared.device import choose_device
    from roofbench.methods.shared.run import train_together

    budget = budget or ("paper" if choose_device(options["device"]).type == "cuda" else "quick")
    click.echo(f"{method}: {len(dataset.plans):,} plans, budget {budget}", err=True)
    train_together([plan_run(method, dataset.plans, budget=budget.lower(), settings=settings, **options)])


@command.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("test", type=_FILE)
@click.option(
    "-n", "each", type=click.IntRange(1, 1000), default=study.SAMPLES_A_PLAN, help="Layouts a plan."
)
@_options.seed
@_options.device
@click.option("--out", required=True, type=_FILE, help="The layouts file.")
def sample(run: Path, test: Path, each: int, seed: int, device: str, out: Path) -> None:
    """Draw layouts from the trained RUN folder, for the diagram of each plan in TEST."""
    from roofbench.floorplans.file import read_plans, write_plans

    diagrams = [plan.diagram() for plan in read_plans(test)]

    from roofbench.floorplans.training import sample_layouts

    write_plans(out, sample_layouts(run, diagrams, each, seed, device))
    click.echo(f"{out}: {each:,} layouts for each of {len(diagrams):,} plans", err=True)
