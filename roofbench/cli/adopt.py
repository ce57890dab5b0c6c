import random
from pathlib import Path

import click

from roofbench.benchmarks.tables import FLOOR
from roofbench.cli._inputs import spare
from roofbench.errors import RoofbenchError
from roofbench.files import read_record, write_record
from roofbench.roofs.file import read_roofs, write_roofs
from roofbench.sample_record import sample_record


@click.command("adopt")
@click.option("--samples", required=True, type=click.Path(path_type=Path), help="A roofs file.")
@click.option("--label", help="The row's name.  [default: the file's]")
@click.option("--number", type=click.IntRange(min=1), default=1000, help="The table's sample count.")
@click.option("--budget", default="paper", help="The budget of the table that the row joins.")
@click.option("--floor", is_flag=True, help="They are the split's fresh roofs, which may be fewer.")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The run's folder."
)
def command(samples: Path, label: str | None, number: int, budget: str, floor: bool, out: Path) -> None:
    """Make a run folder from samples generated elsewhere, so that they can be a row of the tables."""
    roofs = read_roofs(samples, allow_empty=floor)
    if len(roofs) < number and not floor:
        raise RoofbenchError(
            f"{samples}: has {len(roofs):,} roofs, but the other rows have {number:,}; "
            "RMMD falls as samples are added, so only equal counts can share a column"
        )
    if (out / "run.json").exists() and read_record(out / "run.json").get("digest"):
        raise RoofbenchError(f"{out}: holds a trained run; choose another folder")
    spare([samples], out / "samples.jsonl")
    # A seeded choice, since files are often sorted.
    rng = random.Random(0)
    chosen = [
        roofs[index] for index in sorted(sorted(range(len(roofs)), key=lambda _: rng.random())[:number])
    ]
    label = "Fresh roofs" if floor else label or samples.stem
    identity = {"method": FLOOR if floor else f"file:{label}", "label": label}
    role = {"role": "control" if floor else "external", "budget": budget, "shortened": False, "seed": 0}
    write_roofs(out / "samples.jsonl", chosen)
    write_record(out / "samples.json", sample_record(chosen, number))
    write_record(out / "run.json", identity | role)
