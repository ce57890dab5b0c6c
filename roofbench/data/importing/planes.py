"""Planes as height = a x + b y + c, one row of (a, b, c) each."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.data.importing.faces import Faces, Floats, Indices

FLAT_DEGREES = 5.0
WALL_DEGREES = 85.0

ROUNDING = 2e-3
"""Metres. City models are stored to the millimetre."""

FOLD = math.cos(math.radians(2))
"""A traced or surveyed facet is not quite planar, so its triangles fold a little."""


def is_wall(normals: Floats) -> NDArray[np.bool_]:
    """Faces of no area count as walls."""
    return normals[:, 2] <= math.cos(math.radians(WALL_DEGREES)) * np.linalg.norm(normals, axis=1)


def is_sloped(normals: Floats) -> NDArray[np.bool_]:
    is_flat = normals[:, 2] > math.cos(math.radians(FLAT_DEGREES)) * np.linalg.norm(normals, axis=1)
    return ~is_flat & ~is_wall(normals)


def planes_through(normals: Floats, points: Floats) -> Floats:
    slopes = -normals[:, :2] / normals[:, 2:]
    return np.column_stack((slopes, points[:, 2] - (slopes * points[:, :2]).sum(axis=1)))


def planes_of(faces: Faces) -> Floats:
    """None of the faces may be a wall."""
    return planes_through(faces.normals, faces.centres)


def merged_planes(faces: Faces, group: Indices) -> tuple[Floats, float]:
    """A plane for each group of faces, and the warp: their points' root mean square distance from it."""
    normals, owner = faces.normals, faces.face_of_point
    areas = np.linalg.norm(normals, axis=1, keepdims=True)
    sums = np.zeros((group.max() + 1, 7))
    np.add.at(sums, group, np.hstack((normals, faces.centres * areas, areas)))
    planes = planes_through(sums[:, :3], sums[:, 3:6] / sums[:, 6:])
    own = planes[group[owner]]
    squares = (heights_on(own, faces.points) - faces.points[:, 2]) ** 2 / (1 + (own[:, :2] ** 2).sum(axis=1))
    return planes, math.sqrt(np.average(squares, weights=(areas[:, 0] / np.bincount(owner))[owner]))


def heights_on(planes: Floats, points: Floats) -> Floats:
    return planes[..., 0] * points[..., 0] + planes[..., 1] * points[..., 1] + planes[..., 2]


def mean_and_deviation(planes: Floats, plans: NDArray[np.object_]) -> tuple[float, float]:
    """Of the height of each plane over its plan, all together: exact, by fans of signed triangles."""
    polygons, plane = shapely.get_parts(shapely.orient_polygons(plans), return_index=True)
    rings, polygon = shapely.get_rings(polygons, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    edge = np.flatnonzero(ring[:-1] == ring[1:])
    first, start, end = points[np.searchsorted(ring, ring[edge])], points[edge], points[edge + 1]
    a, b, c = (heights_on(planes[plane[polygon[ring[edge]]]], one) for one in (first, start, end))
    (x, y), (u, v) = (start - first).T, (end - first).T
    shares = (x * v - y * u) / max((x * v - y * u).sum(), 1e-300)
    mean, square = shares @ (a + b + c) / 3, shares @ (a * a + b * b + c * c + a * b + b * c + c * a) / 6
    return float(mean), math.sqrt(max(0, square - mean**2))
