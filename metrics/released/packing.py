"""The corners of many roofs, packed into the flat arrays that the released RMMD's search works on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofbench.metrics.released.corners import corner_points
from roofbench.roofs.raster import rasterise
from roofbench.roofs.roof import CANVAS, PIXEL, Roof
from roofbench.roofs.surface import Shape

TIE = 1e-9
"""Costs this close are equal; otherwise rounding noise would choose between partners."""

MESH_TIE = 2e-5
"""The same for meshes, whose files hold some seven digits."""

LEAST_PENALTY = math.hypot(CANVAS * PIXEL, CANVAS * PIXEL)


class Described(NamedTuple):
    """One roof."""

    points: NDArray[np.float64]
    counts: NDArray[np.int64]
    penalty: float
    tie: float


class Corners(NamedTuple):
    """Many roofs, end to end."""

    points: NDArray[np.float64]
    """(corners, 3)"""
    first_corner: NDArray[np.int64]
    """(facets + 1,), into `points`."""
    first_facet: NDArray[np.int64]
    """(roofs + 1,), into `first_corner`."""
    penalty: NDArray[np.float64]
    """(roofs,), what an item that loses its partner costs when matching from that roof."""
    tie: NDArray[np.float64]
    """(roofs,)"""


def describe(shape: Shape) -> Described:
    height, plane, _ = rasterise(shape)
    points, counts = corner_points(height, plane)
    tie = TIE if isinstance(shape, Roof) else MESH_TIE
    return Described(points, counts, math.hypot(LEAST_PENALTY, height.max()), tie)


def pack(roofs: Sequence[Described]) -> Corners:
    points, counts, penalties, ties = zip(*roofs, strict=True)
    return Corners(
        np.concatenate(points),
        np.concatenate([[0], *counts]).cumsum(),
        np.cumsum([0, *map(len, counts)]),
        np.array(penalties),
        np.array(ties),
    )
