from pathlib import Path

import click

from roofbench.cli._inputs import spare
from roofbench.cli._options import PATH, out_file


@click.command()
@click.argument("roofs", type=PATH)
@out_file(".obj, .glb or .city.json")
@click.option(
    "--keep-positions", is_flag=True, help="Leave each house where it is or was imported from, not in rows."
)
def command(roofs: Path, out: Path, keep_positions: bool) -> None:
    """Write roofs as watertight houses in OBJ, GLB or CityJSON.

    Each roof becomes an object named by its id, with roof, wall and ground surfaces.
    """
    from tqdm import tqdm

    from roofbench.data.export import export
    from roofbench.data.shapes import refuse_radians
    from roofbench.roofs.file import read_roofs

    shapes = read_roofs(roofs)
    refuse_radians(shapes, roofs)
    spare([roofs], out)
    export(tqdm(shapes, unit="roof", leave=False, disable=None), out, keep_positions)
    click.echo(f"Wrote {len(shapes):,} {'house' if len(shapes) == 1 else 'houses'} to {out}", err=True)
