"""`roofbench outlines`: what a method is given in the footprint task."""

from pathlib import Path

import click

from roofbench.cli._inputs import spare
from roofbench.cli._options import INPUT, out_file


@click.command("outlines")
@click.argument("roofs", type=INPUT)
@out_file("The GeoJSON file.")
def command(roofs: Path, out: Path) -> None:
    """Write the footprints of ROOFS, such as a split's test.jsonl, as GeoJSON in local metres."""
    from roofbench.data.footprints import read_true_roofs
    from roofbench.data.geojson import write_footprints
    from roofbench.footprints.footprint import footprint_of

    spare([roofs], out)
    footprints = [footprint_of(roof) for roof in read_true_roofs(roofs)]
    write_footprints(out, footprints)
    click.echo(f"{out}: {len(footprints):,} footprints", err=True)
