"""What a surface tells the search: a grid of cells to reproduce, and the lines on which sides may lie."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.data.importing.building import Faces, Floats, Indices
from roofbench.data.importing.cells import LANES, OUTSIDE, UNMATCHED, Grid
from roofbench.data.importing.planes import heights_on, is_sloped, planes_through
from roofbench.roofs.roof import SIDES
from roofbench.roofs.surface import Surface

FACING_DEGREES = 20.0
"""Two slopes face the same way if, seen from above, they fall in directions this close."""

FLAT, OBLIQUE = 4, 5
_DOWNHILL = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)], dtype=float)

_CELLS_ACROSS, _CELLS_IF_DRAWN = 44, 80
_HEADROOM = 0.2
_SAME_IF_DRAWN, _SAME_IF_MEASURED = (0.01, 0.005), (0.15, 0.08)
"""Lines this close, in metres and in radians of pitch, are one."""

_ALONG_AXIS = math.cos(math.radians(15))
_MAX_EAVES, _MAX_CUTS = 9, 16


class Slopes(NamedTuple):
    """A surface's facets. `sides` is the side that each faces, or FLAT or OBLIQUE; `pitches` are radians."""

    faces: Faces
    plans: NDArray[np.object_]
    areas: Floats
    planes: Floats
    sides: Indices
    pitches: Floats

    @property
    def is_drawn(self) -> bool:
        """Square to within rounding, as no traced or surveyed roof is."""
        across, along = np.sort(np.abs(self.planes[:, :2])).T
        return bool(self.areas[across <= 1e-3 * along].sum() > 0.9 * self.areas.sum())


def slopes_of(surface: Surface) -> Slopes:
    faces = Faces.of_rings([facet.rings for facet in surface.facets])
    normals, plans = faces.normals(), faces.plans()
    steepness = np.hypot(normals[:, 0], normals[:, 1])
    toward = normals[:, :2] @ _DOWNHILL.T
    is_square = toward.max(axis=1) >= math.cos(math.radians(FACING_DEGREES)) * steepness
    sides = np.where(is_sloped(normals), np.where(is_square, toward.argmax(axis=1), OBLIQUE), FLAT)
    planes = planes_through(normals, faces.centres())
    return Slopes(faces, plans, shapely.area(plans), planes, sides, np.arctan2(steepness, normals[:, 2]))


class Lines(NamedTuple):
    """`eaves` holds for each side rows of (coordinate, pitch, area); `cuts` the y and x of gable ends."""

    eaves: tuple[Floats, ...]
    cuts: tuple[Floats, ...]
    eaves_height: float


def lines_of(slopes: Slopes) -> Lines:
    """Eaves that show, eaves implied by a ridge or a plane, and straight edges as possible gable ends."""
    start, end, facet = slopes.faces.points, slopes.faces.following, slopes.faces.face_of_point
    run, middle = (end - start)[:, 1::-1], ((start + end) / 2)[:, 1::-1]  # y first, as in the order of sides
    lengths = np.hypot(*run.T)
    is_line = np.abs(run[:, ::-1]) > _ALONG_AXIS * lengths[:, None]
    low, high = start[:, 1::-1].min(axis=0), start[:, 1::-1].max(axis=0)
    lowest = np.minimum.reduceat(start[:, 2], slopes.faces.starts)
    eaves_height = _weighted_median(lowest, slopes.areas * (slopes.sides < FLAT))
    centres = slopes.faces.centres()

    is_ridge = np.zeros(len(start), dtype=bool)
    found: list[list[tuple[float, ...]]] = [[] for _ in SIDES]
    for index in np.flatnonzero(slopes.sides < FLAT):
        side, pitch, area = slopes.sides[index], slopes.pitches[index], slopes.areas[index]
        axis, outward = side >> 1, 1 if side & 1 else -1
        edges = np.flatnonzero((facet == index) & is_line[:, axis])
        at = middle[edges, axis]
        probes = middle[edges, ::-1] - 0.05 * _DOWNHILL[side]
        is_eaves = shapely.contains_xy(slopes.plans[index], *probes.T)
        eaves = list(zip(at[is_eaves], lengths[edges[is_eaves]], strict=True))
        is_ridge[edges[~is_eaves]] = True
        centre = centres[index]
        for height in {eaves_height, 0.0} if not eaves else {eaves_height}:
            drop = heights_on(slopes.planes[index], centre) - height
            eaves.append((centre[1 - axis] + outward * drop / math.tan(pitch), 0.1 * area**0.5))
        if not is_eaves.any():
            eaves.append((outward * (outward * start[facet == index, 1 - axis]).max(), 0.1 * area**0.5))
        found[side] += [(line, weight * area**0.5, pitch, area) for line, weight in eaves]
        main, _ = max(eaves, key=lambda one: one[1])
        for ridge, length in zip(at[~is_eaves], lengths[edges[~is_eaves]], strict=True):
            found[side ^ 1].append((2 * ridge - main, 0.1 * length * area**0.5, pitch, area / 10))

    same = _SAME_IF_DRAWN if slopes.is_drawn else _SAME_IF_MEASURED
    eaves_by_side = []
    for side, rows in enumerate(found):
        inside = [row for row in rows if low[side >> 1] - 0.5 <= row[0] <= high[side >> 1] + 0.5]
        eaves_by_side.append(_strongest(inside, _MAX_EAVES, same)[:, [0, 2, 3]].copy())
    cuts = []
    for axis in (0, 1):
        edges = is_line[:, axis]
        rows = [*zip(middle[edges, axis], lengths[edges], strict=True), (low[axis], 1.0), (high[axis], 1.0)]
        ridges = is_ridge & is_line[:, 1 - axis]
        for ends in (start, end):  # a gable can end unseen where the ridge of a hip does
            rows += zip(ends[ridges, 1 - axis], 0.2 * lengths[ridges], strict=True)
        if slopes.is_drawn:  # and an end can be hidden anywhere under another primitive
            rows += zip(start[:, 1 - axis], 0.01 * start[:, 2], strict=True)
        most = _MAX_CUTS * (2 if slopes.is_drawn else 1)
        cuts.append(_strongest([(*row, 0, 0) for row in rows], most, same)[:, 0].copy())
    return Lines(tuple(eaves_by_side), tuple(cuts), eaves_height)


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])


def _strongest(rows: list[tuple[float, ...]], count: int, same: tuple[float, float]) -> Floats:
    """Rows of (coordinate, weight, pitch, area): the heaviest that differ from each other."""
    kept: list[tuple[float, ...]] = []
    for row in sorted(rows, key=lambda row: -row[1]):
        if len(kept) == count:
            break
        if not any(abs(row[0] - one[0]) < same[0] and abs(row[2] - one[2]) < same[1] for one in kept):
            kept.append(row)
    return np.array(kept).reshape(-1, 4)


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
    heights = heights_on(slopes.planes[facets], np.stack(np.meshgrid(x, y), axis=-1)) - lines.eaves_height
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
