from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

from roofbench.cli._inputs import spare
from roofbench.errors import RoofbenchError

if TYPE_CHECKING:
    from roofbench.data.importing.pipeline import Source
    from roofbench.data.importing.tally import Tally

_SHARE = click.FloatRange(0, 1, min_open=True)
_COUNT = click.IntRange(1, 12)
_ACROSS = 8


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A roofs file.")
@click.option("--scale", type=float, default=1.0, metavar="METRES_PER_UNIT", help="0.3048 for feet.")
@click.option(
    "--up",
    type=click.Choice(["x", "y", "z", "-x", "-y", "-z"], case_sensitive=False),
    help="The meshes' up axis. By default it is found from each file's shape.",
)
@click.option("--min-iou", type=_SHARE, default=0.95, help="The least footprint IoU of fit and source.")
@click.option("--min-facing", type=_SHARE, default=0.92, help="The least share of area facing the same way.")
@click.option("--min-primitives", type=_COUNT, default=2, help="Roofs that need fewer are rejected.")
@click.option("--max-primitives", type=_COUNT, default=5)
@click.option(
    "--sheet", type=click.Path(dir_okay=False, path_type=Path), help="Draw fits beside sources: .png or .pdf"
)
@click.option("--jobs", type=click.IntRange(1, 256), help="Processes to use. By default, one for each core.")
def command(
    files: tuple[Path, ...],
    out: Path,
    scale: float,
    up: str | None,
    min_iou: float,
    min_facing: float,
    min_primitives: int,
    max_primitives: int,
    sheet: Path | None,
    jobs: int | None,
) -> None:
    """Fit primitives to the roofs in meshes and city models.

    FILES are meshes (OBJ, PLY, STL, OFF, GLB...), CityJSON, CityJSONSeq, CityGML or the Roof-GAN authors'
    houses: plain, gzipped, zipped or in folders.
    """
    if min_primitives > max_primitives:
        raise click.UsageError("--min-primitives is above --max-primitives")
    if not (min_iou <= 1 and min_facing <= 1):  # click's ranges let NaN through
        raise click.UsageError("--min-iou and --min-facing must be numbers from 0 to 1")
    if sheet and (sheet.suffix.lower() not in (".png", ".pdf") or sheet.resolve() == out.resolve()):
        raise click.UsageError("--sheet must end in .png or .pdf, and differ from --out")
    from roofbench.data.authors import holds_authors_houses, read_authors
    from roofbench.data.importing.fit.fitting import Thresholds
    from roofbench.data.importing.pipeline import fitted_roofs
    from roofbench.data.importing.read.reading import read_buildings
    from roofbench.data.importing.tally import Tally
    from roofbench.roofs.file import write_roofs

    spare(files, out)
    if out.exists() and not _is_roofs_file(out):
        raise RoofbenchError(f"{out}: is some file other than roofs; choose another --out")

    def sources() -> Iterator["Source"]:
        for file in files:
            is_authors = holds_authors_houses(file)
            yield from read_authors(file) if is_authors else read_buildings(file, scale, up, split=True)

    tally = Tally()
    thresholds = Thresholds(min_iou, min_facing, min_primitives, max_primitives)
    write_roofs(out, fitted_roofs(sources(), thresholds, tally, jobs))
    click.echo(tally)
    click.echo(f"Wrote {out}", err=True)
    if sheet and tally.examples:
        _draw(tally, sheet)
    if sheet:
        click.echo(f"Wrote {sheet}" if tally.examples else "Nothing fits, so there is no sheet", err=True)


def _is_roofs_file(path: Path) -> bool:
    """`--out *.obj` would otherwise write over the first model."""
    with path.open("rb") as file:
        start = file.read(2**12)
    return not start.strip() or b'"primitives"' in start


def _draw(tally: "Tally", path: Path) -> None:
    from roofbench.data.importing.building import Building
    from roofbench.data.importing.read.surfaces import roof_surface
    from roofbench.report import render
    from roofbench.roofs.surface import Shape

    rows = []
    for start in range(0, len(tally.examples), _ACROSS):
        sources, fits = zip(*tally.examples[start : start + _ACROSS], strict=True)
        shapes = [cast(Shape, roof_surface(one)) if isinstance(one, Building) else one for one in sources]
        names = [one.id if len(one.id) <= 12 else f"…{one.id[-10:]}" for one in sources]
        scores = [f"{len(fit.roof.primitives)}: {fit.iou:.2f}, {fit.facing:.0%}" for fit in fits]
        rows.append(render.Row(shapes, "Source", notes=names, colour=render.SLATE, ruled=start > 0))
        rows.append(render.Row([fit.roof for fit in fits], "Fit", notes=scores))
    caption = (
        f"{len(tally.examples)} of the {tally.by_count.total():,} accepted roofs, drawn at random. "
        "Under each fit: its primitives, footprint IoU, and share of the area facing the same way."
    )
    render.save(render.sheet(rows, caption, _ACROSS), path)
