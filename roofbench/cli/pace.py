from pathlib import Path

import click

from roofbench.cli import _options, train
from roofbench.cli._options import COUNT


@click.command("pace")
@click.argument("trainings", nargs=-1, required=True)
@click.option(
    "--minutes", required=True, type=click.FloatRange(0, min_open=True), help="To train and sample them all."
)
@click.option("--lanes", type=COUNT, default=1, help="How many jobs run side by side.")
@click.option("--at-once", type=click.IntRange(1, 32), default=8, help="How many runs share a GPU.")
@_options.out_folder
def command(trainings: tuple[str, ...], minutes: float, lanes: int, at_once: int, out: Path) -> None:
    """Choose the most steps that the paper's methods can all take in a time, for `train --paced-by`.

    Each of TRAININGS is one quoted set of arguments for `roofbench train`.
    """
    runs = train.prepared_together(trainings)

    from roofbench.errors import note
    from roofbench.methods.shared.device import choose_device, hardware
    from roofbench.runs.pace import steps_that_fit
    from roofbench.runs.records import Pace

    if not any(run.method in run.task.papers for run in runs):
        raise click.UsageError("none of TRAININGS is one of the paper's methods")
    steps = steps_that_fit(runs, minutes, lanes, at_once)
    Pace(steps, minutes, hardware(choose_device(runs[0].device))).write(out)
    note(f"{steps:,} steps fit in {minutes:g} minutes")
