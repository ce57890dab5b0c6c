"""Near-twins among meshes, at any scale and in any pose.

Each mesh is centred and scaled to a mean width of 1. Two are twins if, turned about the vertical and perhaps
mirrored, each corner of either lies within 0.015 of an edge of the other. The turns tried are those that
take one's farthest corner to a corner of the other.
"""

import math
from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from roofbench.roofs.surface import Surface

MESH_TOLERANCE = 0.015
"""A straight-line distance that is about as wide as the 1% on each axis that twins of primitives have."""

Floats = NDArray[np.float64]

_ANGLES = np.radians(np.arange(360))
_COMPASS = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))
_ELEVATIONS = np.radians([0, 30, 60])
_RANKS = [0, 90, 180, 270, 359]


def mesh_twin_groups(surfaces: Sequence[Surface]) -> NDArray[np.int64]:
    """Each mesh's group, numbered from 0 by first appearance. A chain of twins is one group."""
    edges = [_edges(surface) for surface in surfaces]
    keys = np.array([_key(one[:, 0]) for one in edges])
    tree, groups = KDTree(keys), np.full(len(edges), -1)
    for first in range(len(edges)):
        if groups[first] >= 0:
            continue
        groups[first], group = first, [first]
        for member in group:
            # The compass's step of a degree adds up to half of that to a key's difference.
            reach = MESH_TOLERANCE + _ANGLES[1] / 2 * keys[member, len(_RANKS) - 1]
            near = np.array(tree.query_ball_point(keys[member], reach, p=np.inf))
            for other in near[groups[near] < 0]:
                if _lies_on(edges[member], edges[other]) or _lies_on(edges[other], edges[member]):
                    groups[other] = first
                    group.append(other)
    return np.unique(groups, return_inverse=True)[1]


def _edges(surface: Surface) -> Floats:
    """(edges, 2 ends, 3), about the plan's Steiner point, which turns with it whatever its corners."""
    rings = [ring for facet in surface.facets for ring in facet.rings]
    edges = np.stack([np.concatenate(rings), np.concatenate([np.roll(ring, -1, 0) for ring in rings])], 1)
    edges = edges - edges[:, 0].min(axis=0)
    extents = (edges[:, 0, :2] @ _COMPASS.T).max(axis=0)
    centre = 2 * extents @ _COMPASS / len(_COMPASS)
    return (edges - (*centre, 0)) / (2 * extents.mean())


def _key(corners: Floats) -> Floats:
    """How far the mesh extends all round, sorted: no pose changes that, and twins differ by the tolerance."""
    outward, heights = corners[:, :2] @ _COMPASS.T, corners[:, 2:]
    extents = [(math.cos(up) * outward + math.sin(up) * heights).max(axis=0) for up in _ELEVATIONS]
    return np.sort(extents)[:, _RANKS].ravel()


@numba.njit(cache=True)
def _lies_on(edges: Floats, others: Floats) -> bool:
    x, y, height = edges[np.argmax(np.hypot(edges[:, 0, 0], edges[:, 0, 1])), 0]
    for corner in others[:, 0]:
        apart = math.hypot(math.hypot(corner[0], corner[1]) - math.hypot(x, y), corner[2] - height)
        if apart <= MESH_TOLERANCE:
            for mirror in (1.0, -1.0):
                angle = math.atan2(corner[1], corner[0]) - math.atan2(mirror * y, x)
                if _touches(edges, others, mirror, angle) and _touches(
                    others, edges, mirror, -mirror * angle
                ):
                    return True
    return False


@numba.njit(cache=True)
def _touches(edges: Floats, others: Floats, mirror: float, angle: float) -> bool:
    """Whether every corner of `edges`, mirrored in y and then turned, is near one of `others`."""
    cos, sin = math.cos(angle), math.sin(angle)
    for x, y, height in edges[:, 0]:
        x, y = cos * x - sin * mirror * y, sin * x + cos * mirror * y
        for edge in others:
            px, py, pz = x - edge[0, 0], y - edge[0, 1], height - edge[0, 2]
            dx, dy, dz = edge[1, 0] - edge[0, 0], edge[1, 1] - edge[0, 1], edge[1, 2] - edge[0, 2]
            along = min(max((px * dx + py * dy + pz * dz) / (dx**2 + dy**2 + dz**2 + 1e-30), 0.0), 1.0)
            if (px - along * dx) ** 2 + (py - along * dy) ** 2 + (pz - along * dz) ** 2 <= MESH_TOLERANCE**2:
                break
        else:
            return False
    return True
