import os
import sys
from pathlib import Path

import click

from roofbench.errors import RoofbenchError, unknown_name

WORKFLOW = Path(__file__).parents[1] / "workflow"


@click.command("run", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option(
    "--slurm", is_flag=True, help="Submit the jobs to SLURM, with the profile that comes with roofbench."
)
@click.argument("target")
@click.argument("snakemake_arguments", nargs=-1, type=click.UNPROCESSED)
def command(slurm: bool, target: str, snakemake_arguments: tuple[str, ...]) -> None:
    """Run the workflow in the current folder, on all cores.

    TARGET is table1, table2, leaderboard, diagnostics, claims, figures, report, floorplans, footprints or
    all. What follows it goes to Snakemake, as in `roofbench run table1 --config budget=smoke`.
    """
    from roofbench.benchmarks.task import target_names

    if target not in target_names():
        raise unknown_name("target", target, target_names())
    if not os.access(".", os.W_OK):
        raise RoofbenchError(
            f"{Path.cwd()}: cannot be written, and results go there; run from another folder"
        )
    where = ["--profile", str(WORKFLOW / "profiles/slurm")] if slurm else ["--cores", "all"]
    files = [
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
        "--workflow-profile",
        str(WORKFLOW / "profiles/default"),
    ]
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", *files, *where, target, *snakemake_arguments]
    )
