"""Planes as height = a x + b y + c, one row of (a, b, c) each."""

import math

import numpy as np
from numpy.typing import NDArray

from roofbench.data.importing.faces import Faces, Floats

FLAT_DEGREES = 5.0
WALL_DEGREES = 85.0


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
    return planes_through(faces.normals(), faces.centres())


def heights_on(planes: Floats, points: Floats) -> Floats:
    return planes[..., 0] * points[..., 0] + planes[..., 1] * points[..., 1] + planes[..., 2]
