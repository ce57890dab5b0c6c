import os

import click

from roofbench.cli import train


@click.command("share")
@click.argument("trainings", nargs=-1, required=True)
@click.option(
    "--at-once", type=click.IntRange(1, 32), default=8, help="The others wait their turn, in order."
)
def command(trainings: tuple[str, ...], at_once: int) -> None:
    """Train several runs on one GPU, which is faster than one after another.

    Each of TRAININGS is one quoted set of arguments for `roofbench train`.
    """
    # Streams that share one of CUDA's 8 default queues wait for each other.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", str(min(32, max(8, 2 * at_once))))
    runs = train.prepared_together(trainings)

    from roofbench.runs.sharing import train_together

    train_together(runs, at_once)
