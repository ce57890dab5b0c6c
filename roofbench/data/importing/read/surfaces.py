"""A building's roof as it is seen from above: whole facets, turned to the roof's own axes."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from roofbench.data.importing.building import BROKEN, Building, Rejected
from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats
from roofbench.data.importing.planes import is_sloped, is_wall
from roofbench.data.importing.read.dense import coarsened
from roofbench.data.importing.read.facets import visible_facets
from roofbench.roofs.roof import CANVAS_SIDE, Placement
from roofbench.roofs.surface import Facet, Surface

_ALIGNED = math.radians(0.05)
_USUAL_SIZES = (0.5, 2000)


class Posed(NamedTuple):
    """A building's roof, which was turned by `angle` and then moved so that `origin` became zero."""

    surface: Surface
    building: Building
    angle: float
    origin: Floats

    def placement(self, x: float, y: float, eaves: float) -> Placement:
        """Of a roof whose middle and eaves lie there in the surface's frame."""
        building = self.building
        local = (self.origin + np.array([x, y, eaves])) @ _turn(-self.angle)
        east, north, up = building.frame.from_metres(local * (1, -1, 1)).round(10).tolist()
        height = None if building.ground is None else round(float(local[2] - building.ground), 3)
        rotation = round(-math.degrees(self.angle), 6) + 0.0
        return Placement((east, north, up), rotation, height, building.system, building.north_first)


def roof_surface(building: Building, in_place: bool = False) -> Surface | Rejected:
    """Centred and turned to its own axes or, `in_place`, at its file's coordinates with y negated."""
    posed = posed_surface(building)
    if isinstance(posed, Rejected) or not in_place:
        return posed if isinstance(posed, Rejected) else posed.surface
    back, shift = _turn(-posed.angle), building.frame.origin @ building.frame.axes * (1, -1, 0)
    facets = (
        tuple((ring + posed.origin) @ back + shift for ring in one.rings) for one in posed.surface.facets
    )
    return Surface(building.id, tuple(map(Facet, facets)), posed.surface.warp)


@np.errstate(all="ignore")  # GEOS raises the processor's flags on slivers, and its results are checked
def posed_surface(building: Building) -> Posed | Rejected:
    try:
        return _posed(building)
    except (BrokenBuildingError, shapely.errors.GEOSException) as error:
        return Rejected(building.id, building.place, BROKEN, str(error))


def _posed(building: Building) -> Posed:
    shows = ~is_wall(building.faces.normals)
    if not shows.any():
        raise BrokenBuildingError("its roof has only walls, or faces of no area")
    faces = building.faces.only(shows)
    # Tolerances are in metres, so a roof in other units is brought to a house's size for the while.
    size = np.ptp(faces.points[:, :2], axis=0).max()
    unit = 1.0 if _USUAL_SIZES[0] < size < _USUAL_SIZES[1] else 2.0 ** round(math.log2(size / 16))
    faces, fine_warp = coarsened(faces.moved(faces.points / unit))
    angle = _own_angle(faces)
    outlines, warp = visible_facets(faces.moved(faces.points @ _turn(angle)))
    if not outlines:
        raise BrokenBuildingError("its roof covers no area")
    points = np.concatenate([rings[0] for rings in outlines]) * unit
    low, high = points.min(axis=0), points.max(axis=0)
    origin = np.append((low + high)[:2] / 2 - CANVAS_SIDE / 2, low[2])
    facets = tuple(Facet(tuple(ring * unit - origin for ring in rings)) for rings in outlines)
    return Posed(Surface(building.id, facets, math.hypot(fine_warp, warp) * unit), building, angle, origin)


def _own_angle(faces: Faces) -> float:
    """The least turn, in radians, that lays slopes along the axes; edges refine it if slopes are noisy."""
    normals, edges = faces.normals, (faces.following - faces.points)[:, :2]
    downhill = normals[is_sloped(normals), :2]
    lines = downhill if len(downhill) else edges
    angles, weights = np.arctan2(lines[:, 1], lines[:, 0]), np.hypot(*lines.T)
    if weights[np.abs(_off_axis(angles)) < _ALIGNED].sum() > 0.5 * weights.sum():
        return 0.0
    trials = np.radians(np.arange(-45, 45))
    support = np.maximum(0, math.radians(10) - np.abs(_off_axis(angles - trials[:, None]))) @ weights
    angle = _mean_near(angles, weights, trials[support.argmax()], math.radians(10))
    if weights[np.abs(_off_axis(angles - angle)) < _ALIGNED].sum() < 0.9 * weights.sum():
        angle = _mean_near(
            np.arctan2(edges[:, 1], edges[:, 0]), (edges**2).sum(axis=1), angle, math.radians(5)
        )
    return angle


def _off_axis(angles: Floats) -> Floats:
    return (angles + math.pi / 4) % (math.pi / 2) - math.pi / 4


def _mean_near(angles: Floats, weights: Floats, guess: float, window: float) -> float:
    offsets = _off_axis(angles - guess)
    weights = weights * (np.abs(offsets) < window)
    return float(guess + offsets @ weights / max(weights.sum(), 1e-300))


def _turn(angle: float) -> Floats:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
