import os
import sys

import click

from roofbench.cli import train
from roofbench.errors import RoofbenchError, note


@click.command("share")
@click.argument("trainings", nargs=-1, required=True)
@click.option(
    "--at-once", type=click.IntRange(1, 32), default=8, help="The others wait their turn, in order."
)
@click.option("--keep-going", is_flag=True, help="Report runs that fail, but exit with 0.")
def command(trainings: tuple[str, ...], at_once: int, keep_going: bool) -> None:
    """Train several runs on one GPU, which is faster than one after another.

    Each of TRAININGS is one quoted set of arguments for `roofbench train`.
    """
    # Streams that share one of CUDA's 8 default queues wait for each other.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", str(min(32, max(8, 2 * at_once))))
    # After each call to the card, the thread that feeds it waits this long for one that is sampling.
    sys.setswitchinterval(2e-4)
    runs = train.prepared_together(trainings)

    from roofbench.runs.sharing import train_together

    try:
        train_together(runs, at_once)
    except RoofbenchError as error:
        if not keep_going:
            raise
        for line in str(error).splitlines():
            note(line)
