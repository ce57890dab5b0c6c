"""`roofbench retrieve`: Figure 5 for any files."""

from collections.abc import Sequence
from pathlib import Path

import click

from roofbench.cli import _options
from roofbench.cli._figures import MOST_HOUSES, bare_option, out_option, which, write
from roofbench.errors import RoofbenchError

_INPUT = click.Path(exists=True, path_type=Path)


@click.command("retrieve")
@click.argument("queries", type=_INPUT)
@click.argument("samples", type=_INPUT, nargs=-1, required=True)
@out_option
@click.option("-n", "count", type=click.IntRange(min=1), default=8, help="Draw at most this many queries.")
@_options.seed
@_options.scale
@_options.up
@bare_option
def command(
    queries: Path,
    samples: tuple[Path, ...],
    out: Path,
    count: int,
    seed: int,
    scale: float | None,
    up: str | None,
    bare: bool,
) -> None:
    """Draw QUERIES above their nearest roof in each SAMPLES file.

    Nearest is by the released RMMD. Each file is a roofs file, a mesh or a city model.
    """
    from roofbench.choice import chosen_indices
    from roofbench.data.shapes import read_shapes
    from roofbench.metrics.rmmd import nearest_samples
    from roofbench.report.figures.sheets import RETRIEVAL, retrieval_sheet
    from roofbench.report.render import Row
    from roofbench.report.shown import Nearest
    from roofbench.roofs.symmetry import turned_back

    references = read_shapes(queries, scale, up)
    shown = [references[index] for index in chosen_indices(len(references), count, seed)]
    if len(shown) * (1 + len(samples)) > MOST_HOUSES:
        raise RoofbenchError(f"a figure holds at most {MOST_HOUSES:,} houses; lower -n, or give fewer files")
    methods = []
    for path in samples:
        shapes = read_shapes(path, scale, up, allow_empty=True)
        row = Row((), _label(path, samples), f"{len(shapes):,} sample{'s' * (len(shapes) != 1)}")
        found = zip(*nearest_samples(shown, shapes), strict=True) if shapes else ()
        methods.append((row, [Nearest(turned_back(shapes[at], turn), cost) for cost, at, turn in found]))
    caption = f"{which(len(shown), len(references), queries, seed)} {RETRIEVAL}"
    write(retrieval_sheet(shown, methods, caption, bare), out, bare)


def _label(path: Path, paths: Sequence[Path]) -> str:
    """The file's name or, if others have it too, the parts of its path that tell it from them."""
    shared = set.intersection(*(set(other.parts) for other in paths if other.stem == path.stem))
    return " / ".join(part for part in path.parts if part not in shared) or path.stem
