"""Which way is up in a mesh, whose format does not say."""

from collections.abc import Sequence

import numpy as np
import shapely

from roofbench.data.importing.building import MAX_FACES
from roofbench.data.importing.faces import Faces
from roofbench.data.importing.planes import heights_on, is_sloped, planes_of

FRAMES = {
    "y": ((1, 0, 0), (0, 0, 1), (0, 1, 0)),
    "z": ((1, 0, 0), (0, -1, 0), (0, 0, 1)),
    "x": ((0, 1, 0), (0, 0, -1), (1, 0, 0)),
    "-y": ((1, 0, 0), (0, 0, -1), (0, -1, 0)),
    "-z": ((1, 0, 0), (0, 1, 0), (0, 0, -1)),
    "-x": ((0, 1, 0), (0, 0, 1), (-1, 0, 0)),
}
"""For each up axis, a roof's x, y and height in a right-handed file's axes. None is a mirror image."""

_UNUSUAL = {"x": 0.15, "y": 0.0, "z": 0.0}
_VOTERS = 16
_NO_SLOPES = 0.75
"""Between a true roof, whose slopes all show, and turned walls taken for slopes, of which half do."""


def upright(faces: Faces, up: str, scale: float = 1.0) -> Faces:
    return faces.moved(faces.points @ np.transpose(FRAMES[up]) * scale)


def find_up(objects: Sequence[Faces]) -> str:
    """The axis along which slopes hide each other least and most edges are level; ridges mark its top."""
    voters = [faces for faces in objects[:: len(objects) // _VOTERS + 1] if len(faces) <= MAX_FACES]
    best, best_score = "y", -np.inf
    for axis, handicap in _UNUSUAL.items() if voters else ():
        score, is_ridged = np.mean([_evidence(upright(faces, axis)) for faces in voters], axis=0)
        score -= handicap + 0.2 * (is_ridged < 0)
        if score > best_score:
            best, best_score = axis if is_ridged >= 0 else f"-{axis}", score
    return best


def _evidence(faces: Faces) -> tuple[float, float]:
    """How much this looks like a house from above, and -1 if it looks upside down, else 1."""
    faces = faces.moved(faces.points - faces.points.mean(axis=0))
    edges = faces.following - faces.points
    lengths = np.linalg.norm(edges, axis=1)
    level = lengths[np.abs(edges[:, 2]) < 0.02 * lengths].sum() / max(lengths.sum(), 1e-300) / 2
    normals = faces.normals()
    sloped = is_sloped(normals)
    areas = np.linalg.norm(normals, axis=1)
    if areas[sloped].sum() <= 0.02 * areas.sum():
        return _NO_SLOPES + level, 1
    slopes, areas = faces.only(sloped), areas[sloped]
    planes, plans, centres = planes_of(slopes), slopes.plans(), slopes.centres()
    inside = shapely.point_on_surface(plans)
    lower, upper = shapely.STRtree(plans).query(inside, predicate="intersects")
    at = shapely.get_coordinates(inside[lower])
    depth = heights_on(planes[upper], at) - heights_on(planes[lower], at)
    # The underside of a thick roof lies just below its top, and is no evidence against it.
    hidden = np.unique(lower[depth > 0.15 * np.ptp(faces.points[:, 2])])
    offsets = centres[:, :2] - np.average(centres[:, :2], axis=0, weights=areas)
    outward = (normals[sloped, :2] * offsets).sum(axis=1)
    is_upside_down = outward.sum() < -0.5 * np.abs(outward).sum() and not _stands_on_ground(faces, normals)
    return 1 - areas[hidden].sum() / areas.sum() + level, -1 if is_upside_down else 1


def _stands_on_ground(faces: Faces, normals: np.ndarray) -> bool:
    """A floor under a valley shows that it is a butterfly roof, not a gable upside down."""
    heights = faces.points[:, 2]
    is_floor = np.maximum.reduceat(heights, faces.starts) < heights.min() + 0.01 * np.ptp(heights)
    return bool(normals[is_floor, 2].sum() > 0.25 * normals[:, 2].sum())
