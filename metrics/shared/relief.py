"""Two distances between roofs that ignore facets, and so change little when a roof is disguised.

One is between heights over the canvas, which noise and shear hardly move. The other is between reliefs:
heights over the roof's own bounding box, as shares of the greatest, which stretching and steepening leave be.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roofbench.roofs.raster import LONG_SIDE, as_rasterised, rasterise
from roofbench.roofs.roof import CANVAS, Roof
from roofbench.roofs.surface import Shape

CELLS = 24
EAVES = 0.25
"""The height of the walls, as a share of the roof's own. It gives a flat roof an outline."""

TWINS = 0.1
"""Roofs whose heights differ by less, in metres on the canvas and at the root mean square, are one design."""

_ROWS = 512
Grids = NDArray[np.float32]


def heights_and_reliefs(shapes: Sequence[Shape]) -> Grids:
    """(2, shapes, CELLS, CELLS): each one's heights over the canvas, then its relief."""
    return np.stack([_grids(shape) for shape in shapes], axis=1)


def nearest(
    others: Grids, grids: ArrayLike, ignored: Sequence[Sequence[int]] = (), within: float = np.inf
) -> NDArray[np.float64]:
    """From each grid to the nearest of the others that it is not to ignore, or `within` if that is less."""
    rows = enumerate(_distances(np.asarray(grids), others))
    return np.array([np.delete(row, ignored[at] if ignored else []).min(initial=within) for at, row in rows])


def twins(heights: Grids, others: Grids) -> list[list[int]]:
    """For each roof, those of the others that have its design."""
    return [np.flatnonzero(row < TWINS).tolist() for row in _distances(heights, others)]


def _distances(grids: Grids, others: Grids) -> Iterator[NDArray[np.floating]]:
    """For each grid, the root mean square of its difference from each other one, in the best of 8 poses."""
    flat = others.reshape(len(others), -1)
    squares = np.square(flat).sum(axis=1)
    for first in range(0, len(grids), _ROWS):
        some = grids[first : first + _ROWS]
        shared = np.zeros((len(some), len(flat)), np.float32)
        for side in (some, some.swapaxes(1, 2)):
            for turns in range(4):
                np.maximum(shared, np.rot90(side, turns, (1, 2)).reshape(len(some), -1) @ flat.T, out=shared)
        yield from np.sqrt((np.square(some).sum(axis=(1, 2))[:, None] + squares - 2 * shared).clip(0)) / CELLS


def _grids(shape: Shape) -> Grids:
    height, plane, _ = rasterise(shape := as_rasterised(shape))
    if isinstance(shape, Roof):
        extent = np.diff(shape.bounds)[::2]
    else:
        outlines = [facet.rings[0][:, 1::-1] for facet in shape.facets]
        extent = np.ptp(np.concatenate(outlines), axis=0) if outlines else np.ones(2)
    rows, columns = (_cells(LONG_SIDE * side / (extent.max() or 1)) for side in extent)
    relief = height / max(height.max(), 1) + EAVES * (plane >= 0)
    whole = _cells(LONG_SIDE)
    return np.array([whole @ height @ whole.T, rows @ relief @ columns.T], np.float32)


@functools.lru_cache(maxsize=4)
def _cells(span: float) -> NDArray[np.float64]:
    """(CELLS, CANVAS): the weights that average pixels into equal cells across the canvas's middle `span`."""
    span = max(span, 1)
    edges = LONG_SIDE / 2 + span * (np.arange(CELLS + 1) / CELLS - 0.5)
    return np.diff((edges[:, None] - np.arange(CANVAS) + 0.5).clip(0, 1), axis=0) * (CELLS / span)
