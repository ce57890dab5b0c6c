from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from roofbench.cli import _options

if TYPE_CHECKING:
    from roofbench.methods.shared.run import Run


@click.command("train")
@click.argument("method")
@click.option(
    "--dataset", default="procedural", help="A named dataset, a roofs file, or the authors' zip or folder."
)
@click.option("--budget", help="smoke, quick, cpu or paper.  [default: paper on a GPU, else quick]")
@click.option("--steps", type=click.IntRange(min=1), help="In place of the budget's steps.")
@click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one of the method's settings."
)
@_options.seed
@_options.device
@click.option("--precision", type=click.Choice(["auto", "fp32", "bf16"]), default="auto")
@click.option(
    "--checkpoint-seconds", type=click.FloatRange(min=0), default=60.0, help="Time between checkpoints."
)
@click.option("--replace", is_flag=True, help="Overwrite a different finished run in the folder.")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The run's folder."
)
def command(**arguments: Any) -> None:
    """Train METHOD on every roof of a dataset. The same command again resumes the run."""
    run = prepared(**arguments)

    from roofbench.methods.shared.run import train_together

    train_together([run])


def prepared(
    method: str,
    dataset: str,
    budget: str | None,
    steps: int | None,
    overrides: tuple[str, ...],
    **options: Any,
) -> "Run":
    from roofbench.benchmarks.budgets import budget_named
    from roofbench.data.datasets import load_dataset
    from roofbench.methods import method_module

    # What can be refused without torch is refused at once.
    method, budget = method.lower(), budget and budget.lower()
    method_module(method)
    budget_named(budget or "quick")
    settings = given_settings(overrides, steps)
    roofs = load_dataset(dataset).roofs

    from roofbench.training import roof_run

    run = roof_run(
        method, roofs, budget=budget or usual_budget(options["device"]), settings=settings, **options
    )
    return announced(run, "roofs")


def given_settings(overrides: tuple[str, ...], steps: int | None) -> dict[str, Any]:
    if malformed := [override for override in overrides if "=" not in override]:
        raise click.BadParameter(f"expected KEY=VALUE, not {malformed[0]!r}", param_hint="--set")
    return dict(override.split("=", 1) for override in overrides) | ({"steps": steps} if steps else {})


def usual_budget(device: str) -> str:
    from roofbench.methods.shared.device import choose_device

    return "paper" if choose_device(device).type == "cuda" else "quick"


def announced(run: "Run", items: str) -> "Run":
    steps = "" if run.model_type.role == "control" else f", {run.settings.steps:,} steps"
    click.echo(f"{run.name}: {len(run.items):,} {items}, budget {run.budget}{steps}", err=True)
    return run
