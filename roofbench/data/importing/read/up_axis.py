"""Which way is up in a mesh, whose format does not say."""

from collections.abc import Sequence

import numpy as np
import shapely

from roofbench.data.importing.building import MAX_FACES
from roofbench.data.importing.faces import Faces
from roofbench.data.importing.planes import heights_on, planes_of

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
_PROBES = 500
_HILLSIDE = np.radians(10)
"""Faces this near to level or upright may be the ground, and are no evidence of a roof."""
_NO_SLOPES = 0.75
"""Between a true roof, whose slopes all show, and turned walls taken for slopes, of which half do."""


def upright(faces: Faces, up: str, scale: float = 1.0) -> Faces:
    return faces.moved(faces.points @ np.transpose(FRAMES[up]) * scale)


def find_up(objects: Sequence[Faces]) -> str:
    """The axis along which slopes hide each other least and most edges are level; ridges mark its top.

    The largest objects vote by their area, so that doors and windows count for little.
    """
    areas = np.array([np.linalg.norm(faces.normals, axis=1).sum() for faces in objects]) + 1e-300
    order = np.argsort(-areas, kind="stable")
    order = order[
        : max(1, np.searchsorted(np.cumsum([len(objects[one]) for one in order]), MAX_FACES, "right"))
    ]
    voters, weights = [objects[one] for one in order[:_VOTERS]], areas[order[:_VOTERS]]
    whole = Faces.joined([objects[one] for one in order])
    volumes = [np.ptp(faces.points, axis=0).prod() for faces in (*voters, whole)]
    # One slope or wall says little by itself. So they also vote as one, unless they are stacked samples.
    if len(voters) > 1 and sum(volumes[:-1]) <= 2 * volumes[-1]:
        voters, weights = [*voters, whole], np.append(weights, 3 * weights.sum())
    best, best_score = "y", -np.inf
    for axis, handicap in _UNUSUAL.items():
        scores, are_ridged = np.transpose([_evidence(upright(faces, axis)) for faces in voters])
        # In a street, only each house by itself shows that it hangs upside down.
        is_hanging = are_ridged[-1] < 0 if voters[-1] is whole else False
        is_hanging |= are_ridged[: len(order[:_VOTERS])] @ areas[order[:_VOTERS]] < 0
        score = np.average(scores, weights=weights) - handicap - 0.2 * is_hanging
        if score > best_score:
            best, best_score = f"-{axis}" if is_hanging else axis, score
    return best


def _evidence(faces: Faces) -> tuple[float, float]:
    """How much this looks like a house from above, and -1 if it looks upside down, else 1."""
    faces = faces.moved(faces.points - faces.points.mean(axis=0))
    edges = faces.following - faces.points
    lengths = np.linalg.norm(edges, axis=1)
    level = lengths[np.abs(edges[:, 2]) < 0.02 * lengths].sum() / max(lengths.sum(), 1e-300) / 2
    normals = faces.normals
    areas = np.linalg.norm(normals, axis=1)
    sloped = (normals[:, 2] < np.cos(_HILLSIDE) * areas) & (normals[:, 2] > np.sin(_HILLSIDE) * areas)
    if areas[sloped].sum() <= 0.02 * areas.sum():
        return _NO_SLOPES + level, 1
    slopes, areas = faces.only(sloped), areas[sloped]
    planes, plans, centres = planes_of(slopes), slopes.plans(), slopes.centres
    probes = np.arange(len(slopes))[:: len(slopes) // _PROBES + 1]
    inside = shapely.point_on_surface(plans[probes])
    upper, probe = shapely.STRtree(inside).query(plans, predicate="intersects")
    lower, at = probes[probe], shapely.get_coordinates(inside[probe])
    depth = heights_on(planes[upper], at) - heights_on(planes[lower], at)
    # The underside of a thick roof lies just below its top, and is no evidence against it.
    hidden = np.unique(lower[depth > 0.15 * np.ptp(faces.points[:, 2])])
    offsets = centres[:, :2] - np.average(centres[:, :2], axis=0, weights=areas)
    outward = (normals[sloped, :2] * offsets).sum(axis=1)
    is_upside_down = outward.sum() < -0.5 * np.abs(outward).sum() and not _stands_on_ground(faces, normals)
    return 1 - areas[hidden].sum() / areas[probes].sum() + level, -1 if is_upside_down else 1


def _stands_on_ground(faces: Faces, normals: np.ndarray) -> bool:
    """A floor under a valley shows that it is a butterfly roof, not a gable upside down."""
    heights = faces.points[:, 2]
    is_floor = np.maximum.reduceat(heights, faces.starts) < heights.min() + 0.01 * np.ptp(heights)
    return bool(normals[is_floor, 2].sum() > 0.25 * normals[:, 2].sum())
