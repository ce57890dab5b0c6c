"""`roofbench retrieve`: Figure 5 for any files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from roofbench.cli import _options
from roofbench.cli._figures import MOST_HOUSES, bare_option, chosen_roofs, out_option, write
from roofbench.cli._options import COUNT, INPUT
from roofbench.errors import RoofbenchError


@click.command("retrieve")
@click.argument("queries", type=INPUT)
@click.argument("samples", type=INPUT, nargs=-1, required=True)
@out_option
@click.option("-n", "count", type=COUNT, default=8, help="Draw at most this many queries.")
@_options.seed
@_options.scale
@_options.up
@bare_option
def command(
    queries: Path, samples: tuple[Path, ...], out: Path, count: int, seed: int, bare: bool, **reading: Any
) -> None:
    """Draw QUERIES above their nearest roof in each SAMPLES file.

    Nearest is by the released RMMD. Each file is a roofs file, a mesh or a city model.
    """
    from roofbench.data.shapes import read_shapes
    from roofbench.metrics.rmmd import nearest_samples
    from roofbench.report.figures.sheets import RETRIEVAL, retrieval_sheet
    from roofbench.report.render import Row
    from roofbench.report.shown import Nearest
    from roofbench.roofs.symmetry import turned_back

    shown, words = chosen_roofs(queries, count, seed, **reading)
    if len(shown) * (1 + len(samples)) > MOST_HOUSES:
        raise RoofbenchError(f"a figure holds at most {MOST_HOUSES:,} houses; lower -n, or give fewer files")
    methods = []
    for path in samples:
        shapes = read_shapes(path, allow_empty=True, **reading)
        row = Row((), _label(path, samples), f"{len(shapes):,} sample{'s' * (len(shapes) != 1)}")
        found = zip(*nearest_samples(shown, shapes), strict=True) if shapes else ()
        methods.append((row, [Nearest(turned_back(shapes[at], turn), cost) for cost, at, turn in found]))
    write(retrieval_sheet(shown, methods, f"{words} {RETRIEVAL}", bare), out, bare)


def _label(path: Path, paths: Sequence[Path]) -> str:
    """The file's name or, if others have it too, the parts of its path that tell it from them."""
    shared = set.intersection(*(set(other.parts) for other in paths if other.stem == path.stem))
    return " / ".join(part for part in path.parts if part not in shared) or path.stem
