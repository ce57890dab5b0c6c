"""`roofbench roof`: a roof for every footprint of a map."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from roofbench.cli._figures import which, write
from roofbench.cli._inputs import spare
from roofbench.cli._options import COUNT, FILE, out_file
from roofbench.errors import RoofbenchError, at

if TYPE_CHECKING:
    from roofbench.data.export_formats import House

MOST_ANSWERS = 10
_ON_A_SHEET = 48


@click.command("roof")
@click.argument("footprints", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@out_file(".city.json, .glb or .obj")
@click.option("--method", default="learned", help="learned, skeleton, gable-rule, or a trained run's folder.")
@click.option(
    "-n",
    "answers",
    type=click.IntRange(1, MOST_ANSWERS),
    default=1,
    help="Up to this many different roofs for each footprint, named ID, ID~2 and so on.",
)
@click.option(
    "--crs",
    help="Such as EPSG:28992, or `local` for plain metres.  [default: the file's, or longitude and latitude]",
)
@click.option(
    "--sheet",
    type=FILE,
    help=f"Also draw up to {_ON_A_SHEET} of the houses, as .png, .pdf, .svg or .jpg.",
)
@click.option("--jobs", type=COUNT, help="Processes.  [default: one for each core]")
def command(
    footprints: Path,
    out: Path,
    method: str,
    answers: int,
    crs: str | None,
    sheet: Path | None,
    jobs: int | None,
) -> None:
    """Put a roof on every footprint of a GeoJSON file, and write the watertight houses.

    They keep their places, ids and properties, and each facet has its tilt, azimuth and area. A feature's
    `height` or `building:levels` is used. A footprint that cannot be used is named, and the rest go on.
    """
    from tqdm import tqdm

    from roofbench.choice import chosen_indices
    from roofbench.data.export import unique_names, writer_for
    from roofbench.data.export_formats import write_cityjson
    from roofbench.data.geojson import LOCAL, LONGITUDE_LATITUDE, read_geojson
    from roofbench.data.reference_systems import reference_system
    from roofbench.data.sites import id_of, place_of
    from roofbench.data.town import Placing
    from roofbench.files import atomic
    from roofbench.runs.roofing import Roofing, roofer

    writer = writer_for(out)
    spare([footprints], out, sheet)
    roofer(method)
    features, declared = read_geojson(footprints)
    named = crs or declared or LONGITUDE_LATITUDE
    with at(footprints):
        system = None if named.strip().lower() == LOCAL else reference_system(named)
    placing = Placing.of(system, list(filter(None, map(place_of, features))), writer is write_cityjson)
    ids = [id_of(feature, number) for number, feature in enumerate(features, start=1)]
    names = unique_names([one.replace("~", "-") for one in ids] if answers > 1 else ids)
    work = list(zip(features, ids, names, strict=True))
    wanted = set(chosen_indices(len(work), max(_ON_A_SHEET // answers, 1), 0)) if sheet else set()
    shown: list[list[House]] = []
    skipped = 0

    def houses() -> Iterator["House"]:
        nonlocal skipped
        outcomes = Roofing(method, answers, placing).outcomes(work, jobs)
        progress = tqdm(outcomes, total=len(work), unit=" footprints", leave=False, disable=None)
        for index, (made, notes) in enumerate(progress):
            for note in notes:
                where = f"{footprints}, feature {index + 1} ({ids[index][:80]!r})"
                progress.write(f"{'' if made else 'Skipped '}{where}: {note}", sys.stderr)
            skipped += not made
            if made and sheet and (index in wanted or not shown):
                shown.append(made)
            yield from made
        if skipped == len(work):
            raise RoofbenchError(f"{footprints}: none of its features is a usable footprint")

    with atomic(out) as scratch, scratch.open("wb") as file:
        if writer is write_cityjson:
            write_cityjson(houses(), file, reference_system(placing.target) if placing.target else None)
        else:
            writer(houses(), file)
    frame = placing.target or "metres"
    if placing.anchor and system and system.is_geographic:
        frame += " east and north of longitude {:.8f}, latitude {:.8f}".format(*placing.anchor)
    click.echo(f"{out}: roofs for {len(work) - skipped:,} of {len(work):,} footprints, in {frame}", err=True)
    if sheet:
        from roofbench.report.figures.sheets import roof_sheet

        caption = f"{which(len(shown), len(work) - skipped, footprints, 0)} Each house is scaled to its cell."
        write(roof_sheet([replace(one.solid, id=one.name) for some in shown for one in some], caption), sheet)
