"""A surface as the grid of cells that the search tries to reproduce."""

import math

import numpy as np
import shapely

from roofbench.data.importing.faces import Floats
from roofbench.data.importing.fit.cells import LANES, OUTSIDE, UNMATCHED, Grid
from roofbench.data.importing.fit.lines import Lines
from roofbench.data.importing.fit.slopes import Slopes
from roofbench.data.importing.planes import heights_on

_CELLS_ACROSS, _CELLS_IF_DRAWN = 44, 80
_HEADROOM = 0.2


def cell_size(slopes: Slopes) -> float:
    return math.sqrt(np.prod(np.ptp(slopes.faces.points[:, :2], axis=0) + 1)) / (
        _CELLS_IF_DRAWN if slopes.is_drawn else _CELLS_ACROSS
    )


def grid_of(slopes: Slopes, lines: Lines) -> Grid:
    """Cells that break at the straight edges, so that a narrow strip counts with its true area."""
    points = slopes.faces.points[:, 1::-1]
    low, high = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
    step = cell_size(slopes)
    # Cells are probed a little off centre, since hips and valleys run through the very centres.
    (y, depths), (x, widths) = (
        _cells(np.append(lines.cuts[axis], (low[axis], high[axis])), step, (0.4871, 0.5173)[axis])
        for axis in (0, 1)
    )
    x, widths = np.append(x, x[-1] + np.arange(1, LANES)), np.append(widths, np.zeros(LANES - 1))
    sides = np.full((len(y), len(x)), OUTSIDE, dtype=np.int32)
    facets = np.zeros(sides.shape, dtype=np.intp)
    for facet, (plan, bounds) in enumerate(zip(slopes.plans, shapely.bounds(slopes.plans), strict=True)):
        box = slice(*y.searchsorted(bounds[1::2])), slice(*x.searchsorted(bounds[::2]))
        inside = shapely.intersects_xy(plan, x[box[1]], y[box[0], None])
        sides[box][inside], facets[box][inside] = min(slopes.sides[facet], UNMATCHED), facet
    heights = heights_on(slopes.planes[facets], np.stack(np.meshgrid(x, y), axis=-1)) - slopes.eaves_height
    ceilings = np.where(sides == OUTSIDE, 0, heights + _HEADROOM)
    areas, pitches = np.outer(depths, widths), slopes.pitches[facets]
    y32, x32, areas32, pitches32, ceilings32 = (
        one.astype(np.float32) for one in (y, x, areas, pitches, ceilings)
    )
    return Grid(y32, x32, areas32, sides, pitches32, ceilings32)


def _cells(breaks: Floats, step: float, probe: float) -> tuple[Floats, Floats]:
    breaks = np.unique(breaks)
    counts = np.clip(np.ceil(np.diff(breaks) / step), 1, 4 * _CELLS_ACROSS).astype(int)
    sizes = np.repeat(np.diff(breaks) / counts, counts)
    return breaks[0] + np.cumsum(sizes) - sizes * probe, sizes
