from pathlib import Path

import click

from roofbench.benchmarks.floorplans import RUN_PREFIX, SAMPLES_A_PLAN
from roofbench.benchmarks.published import published_runs
from roofbench.cli import _options
from roofbench.errors import RoofbenchError
from roofbench.files import read_record, write_record
from roofbench.roofs.file import MAX_PRIMITIVES, write_roofs
from roofbench.sample_record import sample_record


@click.command("sample")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "-n", "number", type=click.IntRange(1, 10**7), help="How many.  [default: 1000 roofs, or 10 layouts]"
)
@click.option(
    "--primitives",
    type=click.IntRange(1, MAX_PRIMITIVES),
    help="Per roof.  [default: as in the training set]",
)
@click.option(
    "--diagram",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For a floorplan run: a bubble diagram, as JSON. A picture of the layouts is written beside --out.",
)
@_options.seed
@_options.device
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write how many roofs were drawn and delivered; delivering none is then not an error.",
)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The roofs or layouts file."
)
def command(
    run: Path,
    number: int | None,
    primitives: int | None,
    diagram: Path | None,
    seed: int,
    device: str,
    record: Path | None,
    out: Path,
) -> None:
    """Draw roofs from the trained RUN folder or, if it is a floorplan run, layouts of a diagram.

    RUN may also name a method with published weights, such as roof-flow, trained on synthetic roofs.
    """
    run = run if run.exists() else published_runs().get(str(run), run)
    if diagram:
        from roofbench.cli.floorplans import sample_diagram

        if primitives or record:
            raise click.UsageError("--primitives and --record are for roofs, and do not go with --diagram")
        return sample_diagram(run, diagram, number or SAMPLES_A_PLAN, seed, device, out)

    from roofbench.training import sample, trained_method

    if trained_method(run).startswith(RUN_PREFIX):
        raise RoofbenchError(f"{run}: is a floorplan run; give it a bubble diagram with --diagram FILE")
    number = number or 1000
    roofs, drawn = sample(run, number, primitives, seed, device)
    failed_share = 1 - len(roofs) / drawn
    if not roofs and not record:
        raise RoofbenchError(f"{run}: none of {drawn:,} attempts gave a valid roof; train it for longer")
    write_roofs(out, roofs)
    if record:
        run_digest = read_record(run / "run.json").get("digest")
        write_record(record, sample_record(roofs, number, drawn, seed, primitives, run_digest))
    click.echo(f"{out}: {len(roofs):,} of {number:,} roofs; {failed_share:.1%} of attempts failed", err=True)
