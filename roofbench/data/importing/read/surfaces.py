"""A building's roof as it is seen from above: whole facets, turned to the roof's own axes."""

import math

import numpy as np
import shapely

from roofbench.data.importing.building import BROKEN, MAX_FACES, Building, Rejected
from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats
from roofbench.data.importing.planes import is_sloped, is_wall
from roofbench.data.importing.read.facets import ROUNDING, visible_facets
from roofbench.roofs.roof import CANVAS_SIDE
from roofbench.roofs.surface import Facet, Surface

_ALIGNED = math.radians(0.05)


def roof_surface(building: Building) -> Surface | Rejected:
    try:
        return Surface(building.id, _roof_facets(building.faces))
    except (BrokenBuildingError, shapely.errors.GEOSException) as error:
        return Rejected(building.id, building.place, BROKEN, str(error))


def _roof_facets(faces: Faces) -> tuple[Facet, ...]:
    faces = _roof_faces(faces)
    faces = _turned(faces, _own_angle(faces))
    outlines = visible_facets(faces)
    if not outlines:
        raise BrokenBuildingError("its roof covers no area; are the units metres?")
    points = np.concatenate([rings[0] for rings in outlines])
    low, high = points.min(axis=0), points.max(axis=0)
    origin = np.append((low + high)[:2] / 2 - CANVAS_SIDE / 2, low[2])
    return tuple(Facet(tuple(ring - origin for ring in rings)) for rings in outlines)


def _roof_faces(faces: Faces) -> Faces:
    if len(faces) > MAX_FACES:
        raise BrokenBuildingError(f"it has {len(faces):,} faces; the limit for one building is {MAX_FACES:,}")
    faces = faces.moved(faces.points - faces.points[0])
    kept = ~is_wall(faces.normals())
    if not kept.any():
        raise BrokenBuildingError("it has only walls, or faces of no area")
    heights = faces.points[:, 2]
    above_ground = kept & (np.maximum.reduceat(heights, faces.starts) > heights.min() + ROUNDING)
    # The lowest level is the floor or the terrain, unless there are no walls to lift the roof above it.
    is_lifted = (
        above_ground.any() and heights[above_ground[faces.face_of_point]].min() > heights.min() + ROUNDING
    )
    return faces.only(above_ground if is_lifted else kept)


def _own_angle(faces: Faces) -> float:
    """The least turn, in radians, that lays slopes along the axes; edges refine it if slopes are noisy."""
    normals, edges = faces.normals(), (faces.following - faces.points)[:, :2]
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


def _turned(faces: Faces, angle: float) -> Faces:
    cos, sin = math.cos(angle), math.sin(angle)
    return faces.moved(faces.points @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))
