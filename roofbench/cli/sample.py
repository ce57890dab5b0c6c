from pathlib import Path

import click

from roofbench.benchmarks.published import published_runs
from roofbench.cli import _options
from roofbench.cli._inputs import spare
from roofbench.cli._options import FILE, PATH, out_file
from roofbench.errors import RoofbenchError
from roofbench.roofs.roof import MAX_PRIMITIVES


@click.command("sample")
@click.argument("run", type=PATH)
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
    type=FILE,
    help="For a floorplan run: a bubble diagram, as JSON. A picture of the layouts is written beside --out.",
)
@click.option(
    "--test",
    type=FILE,
    help="For floorplans and footprints: draw -n samples for each item of this file.",
)
@click.option(
    "--reuse", is_flag=True, help="Leave the run's own samples if they were drawn in this very way."
)
@_options.seed
@_options.device
@click.option(
    "--record",
    type=FILE,
    help="Also write how many roofs were drawn and delivered; delivering none is then not an error.",
)
@out_file("The roofs or layouts file.")
def command(
    run: Path,
    number: int | None,
    primitives: int | None,
    diagram: Path | None,
    test: Path | None,
    reuse: bool,
    seed: int,
    device: str,
    record: Path | None,
    out: Path,
) -> None:
    """Draw roofs from the trained RUN folder or, if it is a floorplan run, layouts of a diagram.

    RUN may also name a method with published weights, trained on synthetic data: roof-flow or roof-gan,
    or house-gan with --diagram. Every layout of a diagram has all its rooms, and the best come first.
    """
    from roofbench.benchmarks.task import task_named
    from roofbench.runs import layout
    from roofbench.runs.records import finished_run
    from roofbench.runs.sample import draw, is_drawn

    of_roofs, of_plans = published_runs(), published_runs("floorplans/groupD")
    published = of_roofs | of_plans if diagram else of_plans | of_roofs
    run = run if run.exists() else published.get(str(run), run)
    task = task_named(finished_run(run).task)
    number = number or task.budget("paper").samples
    own_files = (path for path in run.iterdir() if path.is_file() and not path.name.startswith("samples."))
    spare([diagram, test, *own_files], out, record)
    if diagram:
        from roofbench.cli.floorplans import sample_diagram

        if primitives or record:
            raise click.UsageError("--primitives and --record are for roofs, and do not go with --diagram")
        return sample_diagram(run, diagram, number, seed, device, out)
    if task.conditioned != bool(test):
        other_way = "a bubble diagram with --diagram FILE, or " * (task.name == "floorplans")
        cause = (
            f"give it {other_way}{task.noun} with --test FILE" if task.conditioned else "it takes no --test"
        )
        raise RoofbenchError(f"{run}: is a {task.name.removesuffix('s')} run; {cause}")
    # The run's own samples never go without their record.
    if out.resolve() == (run / layout.SAMPLES).resolve():
        record = record or run / layout.SAMPLING
        if reuse and is_drawn(run, number, seed, primitives, test):
            return click.echo(f"{run}: already sampled", err=True)
    samples, made = draw(run, number, seed, device, primitives, test)
    if not samples and (not record or (out.is_file() and out.stat().st_size)):
        raise RoofbenchError(f"{run}: none of {made.drawn:,} attempts gave a valid roof; train it for longer")
    task.write(out, samples)
    if record:
        made.write(record.parent, record.name)
    failed = f"{made.redrawn_share:.1%} of attempts failed"
    click.echo(f"{out}: {made.delivered:,} of {made.requested:,} {task.noun}; {failed}", err=True)
