"""The fewest primitives that reproduce a surface, and the test that accepts or rejects them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from roofbench.data.importing.fit.candidates import candidates
from roofbench.data.importing.fit.cells import gross_error
from roofbench.data.importing.fit.grid import cell_size, grid_of
from roofbench.data.importing.fit.lines import lines_of
from roofbench.data.importing.fit.search import EXACT, good_roofs
from roofbench.data.importing.fit.slopes import FLAT, OBLIQUE, Slopes, slopes_of
from roofbench.data.importing.fit.tidying import NEAR, ROUNDING_ONLY, tidied
from roofbench.data.importing.planes import mean_and_deviation
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Surface
from roofbench.roofs.validity import is_valid

ALL_FLAT = "wholly flat, as in a model without roof shapes (LoD1)"
TOO_FLAT = "too much flat roof"
TOO_OBLIQUE = "slopes not at right angles"
TOO_LARGE = "too large for a house"
TOO_SMALL = "too small for a house"
NO_RIDGE = "no ridge"
TOO_SIMPLE = "needs fewer primitives than --min-primitives"
TOO_COMPLEX = "has more primitives than --max-primitives"
NOT_VALID = "in separate pieces"
LOW_IOU = "footprint IoU too low"
FALSE_FACET = "the fit has a facet that the source lacks"
LOW_FACING = "too little area faces the same way"
WRONG_HEIGHTS = "heights differ too much"

_NARROWEST, _WIDEST, _LONGEST, _TALLEST_SLOPE = 0.9, 200, 500, 25
_LEAST_FEATURE = 0.002
_SHARE_OF_ERROR = 0.25
"""A primitive must mend gross errors over this share of the roof, and this share of those that remain."""

_MAX_TRIES = 5
_MAX_FALSE_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Thresholds:
    iou: float = 0.95
    facing: float = 0.92
    fewest: int = 2
    most: int = 5
    height: float = 0.5


class Fit(NamedTuple):
    """The best roof found, in the surface's frame, and why it is rejected: `reason` is empty if it is not."""

    reason: str
    roof: Roof | None = None
    iou: float = 0.0
    facing: float = 0.0
    facets: int = 0
    height_error: float = 0.0
    eaves: float = 0.0
    """The height, in the surface's frame, at which the roof lies closest to it."""


def fit(surface: Surface, thresholds: Thresholds, source: Slopes | None = None) -> Fit:
    """`source` is the surface's slopes, if they are at hand."""
    source = source or slopes_of(surface)
    area = source.areas.sum()
    if reason := _wrong_size(source):
        return Fit(reason)
    flat, oblique = (source.areas[source.sides == kind].sum() / area for kind in (FLAT, OBLIQUE))
    if flat + oblique > 1 - thresholds.facing + 1e-9 or (source.sides >= FLAT).all():
        return Fit(ALL_FLAT if flat > 0.999 else TOO_FLAT if flat >= oblique else TOO_OBLIQUE)
    lines = lines_of(source)
    grid = grid_of(source, lines)
    found = good_roofs(grid, candidates(grid, lines), thresholds.most, area)
    if not found:
        return Fit(NO_RIDGE)

    # A roof that was built of primitives comes back as it was, however near its sides and pitches are.
    close = [one for one in found if one.loss < _LEAST_FEATURE * area and source.is_drawn]
    for _, rows in sorted(close, key=lambda one: (max(one.loss / area, EXACT), len(one.rows))):
        result = _judged(Roof(surface.id, tidied(grid, rows, ROUNDING_ONLY)), source, thresholds)
        if result.reason in ("", TOO_SIMPLE) and result.facets <= len(surface.facets):
            return result

    reach = max(NEAR[0], 1.2 * cell_size(source))
    errors = np.array([gross_error(grid, rows, reach) / area for _, rows in found])
    price = max(_LEAST_FEATURE, _SHARE_OF_ERROR * errors.min())
    costs = errors + [price * len(rows) + 0.1 * loss / area for loss, rows in found]
    failures: list[Fit] = []
    for index in np.argsort(costs, kind="stable")[:_MAX_TRIES]:
        if failures and errors[index] > 1 - thresholds.facing:
            continue
        result = _judged(Roof(surface.id, tidied(grid, found[index].rows, NEAR)), source, thresholds)
        if result.reason in ("", TOO_SIMPLE):
            return result
        failures.append(result)
    return failures[0]


def _wrong_size(source: Slopes) -> str:
    faces = source.faces
    short, long = np.sort(np.ptp(faces.points[:, :2], axis=0))
    heights = faces.points[:, 2]
    is_tall = (
        np.maximum.reduceat(heights, faces.starts) - np.minimum.reduceat(heights, faces.starts)
        > _TALLEST_SLOPE
    )
    if long > _LONGEST or short > _WIDEST or source.areas[is_tall].sum() > 0.5 * source.areas.sum():
        return TOO_LARGE
    return TOO_SMALL if short < _NARROWEST else ""


def _judged(roof: Roof, source: Slopes, thresholds: Thresholds) -> Fit:
    """Measures the finished roof on exact polygons; the search's grid plays no part."""
    fitted = slopes_of(surface_of(roof))
    ours, theirs = shapely.STRtree(source.plans).query(fitted.plans)
    overlaps = shapely.intersection(fitted.plans[ours], source.plans[theirs])
    shared = shapely.area(overlaps)
    eaves, error = mean_and_deviation(source.planes[theirs] - fitted.planes[ours], overlaps)
    is_alike = (fitted.sides[ours] == source.sides[theirs]) & (source.sides[theirs] < FLAT)
    plane = np.unique(fitted.planes.round(4) + 0.0, axis=0, return_inverse=True)[1]
    alike, area = np.zeros((plane.max() + 1, len(source.areas))), source.areas.sum()
    np.add.at(alike, (plane[ours], theirs), shared * is_alike)
    iou, facing = shared.sum() / (fitted.areas.sum() + area - shared.sum()), alike.sum() / area
    # By area, steps and gutters can mimic a plain roof. So each source facet vouches for one plane only.
    vouched, areas = (alike * (alike == alike.max(axis=0))).sum(axis=1), np.bincount(plane, fitted.areas)
    failed = {
        LOW_IOU: iou < thresholds.iou - 1e-9,
        LOW_FACING: facing < thresholds.facing - 1e-9,
        FALSE_FACET: areas[vouched < 0.25 * areas].sum() > _MAX_FALSE_SHARE * area,
        WRONG_HEIGHTS: error > thresholds.height,
        TOO_SIMPLE: len(roof.primitives) < thresholds.fewest,
    }
    reason = next((reason for reason, has_failed in failed.items() if has_failed), "")
    reason = reason or ("" if is_valid(roof) else NOT_VALID)
    return Fit(reason, roof, float(iou), float(facing), len(plane), error, eaves)
