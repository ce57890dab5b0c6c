import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from roofbench.cli import _options
from roofbench.cli._options import COUNT, PATH

if TYPE_CHECKING:
    from roofbench.runs.train import Trainer


@click.command("train")
@click.argument("method")
@click.option(
    "--dataset", default="procedural", help="A named dataset, a roofs file, or the authors' zip or folder."
)
@click.option("--budget", help="smoke, quick, cpu or paper.  [default: paper on a GPU, else quick]")
@click.option("--steps", type=COUNT, help="In place of the budget's steps.")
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
@click.option("--keep", is_flag=True, help="Move a different finished run aside, where it still opens.")
@click.option(
    "--go-on-from",
    multiple=True,
    type=PATH,
    metavar="RUN",
    help="A folder that may hold this very run with fewer steps, to go on from.",
)
@click.option(
    "--snapshots", type=click.IntRange(0, 100), default=0, help="Draw samples this many times along the way."
)
@click.option(
    "--paced-by",
    type=PATH,
    metavar="FOLDER",
    help="Take the steps that `pace` chose there.",
)
@click.option("--check", is_flag=True, help="Only check the arguments.")
@_options.task
@_options.out_folder
def command(check: bool, **arguments: Any) -> None:
    """Train METHOD on every roof of a dataset. The same command again resumes the run."""
    run = prepared(**arguments)

    from roofbench.runs.sharing import train_together

    if not check:
        train_together([run])


def prepared(
    task: str,
    method: str,
    dataset: str,
    budget: str | None,
    steps: int | None,
    paced_by: Path | None,
    overrides: tuple[str, ...],
    **options: Any,
) -> "Trainer":
    from roofbench.benchmarks.task import SplitOptions, task_named
    from roofbench.runs import layout
    from roofbench.runs.records import Pace

    # What can be refused without torch is refused at once.
    own, method, budget, path = task_named(task), method.lower(), budget and budget.lower(), Path(dataset)
    own.module_of(method)
    own.budget(budget or "quick")
    if malformed := [override for override in overrides if "=" not in override]:
        raise click.BadParameter(f"expected KEY=VALUE, not {malformed[0]!r}", param_hint="--set")
    settings: dict[str, Any] = dict(override.split("=", 1) for override in overrides)
    settings = ({"steps": Pace.read(paced_by).steps} if paced_by else {}) | settings
    settings |= {"steps": steps} if steps else {}
    is_split = path.name == layout.TRAIN and layout.is_stored(path)
    items = own.read(path) if is_split else own.load(dataset, SplitOptions()).items
    fits = path.with_name(layout.FITS) if is_split and path.with_name(layout.FITS).exists() else None

    from roofbench.methods.shared.device import choose_device
    from roofbench.runs.train import Trainer

    budget = budget or ("paper" if choose_device(options["device"]).type == "cuda" else "quick")
    run = Trainer(own, method, items, budget=budget, settings=settings, fits=fits, **options)
    length = "" if method in own.controls else f", {run.chosen.steps:,} steps"
    click.echo(f"{method}: {len(run.examples):,} {own.noun}, budget {budget}{length}", err=True)
    return run


def prepared_together(trainings: tuple[str, ...]) -> list["Trainer"]:
    """Each of `trainings` is one quoted set of this command's arguments."""
    try:
        arguments = [shlex.split(training) for training in trainings]
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="TRAININGS") from error
    given = (command.make_context("train", one).params for one in arguments)
    runs = [prepared(**{key: one[key] for key in one if key != "check"}) for one in given]
    if len({run.device for run in runs}) > 1:
        raise click.UsageError("the runs must all name the same --device")
    return runs
