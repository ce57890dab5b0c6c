import math
from itertools import chain
from pathlib import Path
from typing import Any

import click

from roofbench.cli import _options
from roofbench.cli._inputs import spare
from roofbench.cli._options import FILE, INPUT, out_file
from roofbench.errors import RoofbenchError
from roofbench.files import atomic

_SHARE = click.FloatRange(0, 1, min_open=True)
_PRIMITIVES = click.IntRange(1, 12)


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=INPUT)
@out_file("A roofs file.")
@_options.scale
@_options.up
@click.option(
    "--min-iou", "iou", type=_SHARE, default=0.95, help="The least footprint IoU of fit and source."
)
@click.option(
    "--min-facing", "facing", type=_SHARE, default=0.92, help="The least share of area facing the same way."
)
@click.option(
    "--max-height-error",
    "height",
    type=click.FloatRange(0),
    default=0.5,
    help="In metres: the root mean square of the difference in height. inf turns this test off.",
)
@click.option(
    "--min-primitives", "fewest", type=_PRIMITIVES, default=2, help="Roofs that need fewer are rejected."
)
@click.option("--max-primitives", "most", type=_PRIMITIVES, default=5)
@click.option("--sheet", type=FILE, help="Draw fits and rejected roofs: .png or .pdf")
@click.option(
    "--table", type=FILE, help="A CSV of every building's outcome.  [default: OUT's stem.buildings.csv]"
)
@click.option("--jobs", type=click.IntRange(1, 256), help="Processes to use. By default, one for each core.")
def command(
    files: tuple[Path, ...],
    out: Path,
    scale: float | None,
    up: str | None,
    sheet: Path | None,
    table: Path | None,
    jobs: int | None,
    **limits: Any,
) -> None:
    """Fit primitives to the roofs in meshes and city models.

    FILES are meshes (OBJ, PLY, STL, OFF, GLB...), CityJSON, CityJSONSeq, CityGML or the Roof-GAN authors'
    houses: plain, gzipped, zipped or in folders.
    """
    if limits["fewest"] > limits["most"]:
        raise click.UsageError("--min-primitives is above --max-primitives")
    if any(map(math.isnan, limits.values())):  # click's ranges let NaN through
        raise click.UsageError("--min-iou, --min-facing and --max-height-error must be numbers")
    if sheet and sheet.suffix.lower() not in (".png", ".pdf"):
        raise click.UsageError("--sheet must end in .png or .pdf")
    listing = table or out.with_name(f"{out.stem}.buildings.csv")
    outputs = [path.resolve() for path in (out, listing, sheet) if path]
    if len(set(outputs)) < len(outputs):
        raise click.UsageError("--out, --table and --sheet must differ")
    from roofbench.data.importing.fit.fitting import TOO_LARGE, TOO_SMALL, Thresholds
    from roofbench.data.importing.pipeline import fitted_roofs
    from roofbench.data.importing.read.reading import read_buildings
    from roofbench.data.importing.tally import COLUMNS, Tally
    from roofbench.roofs.file import write_roofs

    spare(files, *outputs)
    has_roofs = _holds(out, b'"primitives"', "roofs; choose another --out")
    _holds(listing, COLUMNS[:20].encode(), "a table of buildings; choose another --table")
    sources = (one for file in files for one in read_buildings(file, scale, up, split=True))
    with (
        atomic(listing) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as rows,
    ):
        tally = Tally(rows)
        roofs = fitted_roofs(sources, Thresholds(**limits), tally, jobs)
        first = next(roofs, None)
        is_missized = not first and set(tally.by_reason) <= {TOO_LARGE, TOO_SMALL}
        if first or not (has_roofs or is_missized):
            write_roofs(out, chain([first], roofs) if first else ())
            click.echo(f"Wrote {out}", err=True)
        click.echo(tally)
        if sheet:
            from roofbench.report.figures.imports import import_sheet
            from roofbench.report.render import save

            save(import_sheet(tally), sheet)
            click.echo(f"Wrote {sheet}", err=True)
        if not first and has_roofs and not table:  # the table that is there describes those roofs
            raise _nothing_fits(out, is_missized)
    click.echo(f"Wrote {listing}", err=True)
    if not first and (has_roofs or is_missized):
        raise _nothing_fits(out, is_missized)


def _holds(path: Path, mark: bytes, kind: str) -> bool:
    """Whether an earlier import's result is there. `--out *.obj` must not write over the first model."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        start = file.read(2**12)
    if start.strip() and mark not in start:
        raise RoofbenchError(f"{path}: is some file other than {kind}")
    return mark in start


def _nothing_fits(out: Path, is_missized: bool) -> RoofbenchError:
    cause = "no building has the size of a house (check --scale)" if is_missized else "no building was fitted"
    return RoofbenchError(f"{cause}, so {out} is {'left as it was' if out.exists() else 'not written'}")
