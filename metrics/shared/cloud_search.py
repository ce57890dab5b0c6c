"""The nearest of many point clouds by Chamfer distance. It is exact: bounds skip only what cannot win.

The squared distance from x to a cloud, less |x|^2, is the least of linear functions of x. So it is concave,
and interpolating it between the nodes of a grid can only fall short. The mean of that interpolation over one
cloud's points is a weighted sum of the other's values at the nodes: all bounds are one sparse matrix product.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from roofbench.metrics.shared.clouds import Clouds
from roofbench.metrics.shared.simd import least
from roofbench.metrics.shared.threads import in_threads

CELLS = 24
SLACK = 1e-6
"""Taken off every bound, for the rounding of fp32."""

_SIDE = CELLS + 1
_NODES = (np.indices((_SIDE,) * 3).reshape(3, -1) / CELLS - [[0.5], [0.5], [0]]).astype(np.float32)
_BATCH = 64


class Nearest(NamedTuple):
    distance: NDArray[np.float64]
    number: NDArray[np.int64]


def nearest_clouds(clouds: Clouds, others: Clouds | None = None) -> tuple[Nearest, Nearest]:
    """For each cloud the nearest of the others, and the reverse. With no others, the nearest but itself."""
    if others is None:
        bounds = _one_way_bounds(clouds, clouds)
        np.fill_diagonal(bounds, np.inf)
        found = _search(clouds, clouds, bounds, bounds.T)
        return found, found
    there, back = _one_way_bounds(clouds, others), _one_way_bounds(others, clouds)
    return _search(clouds, others, there, back.T), _search(others, clouds, back, there.T)


def _search(clouds: Clouds, others: Clouds, there: NDArray, back: NDArray) -> Nearest:
    def nearest(row: int) -> tuple[float, int]:
        bounds, best = there[row] + back[row], (np.inf, 0)
        for other in np.argsort(bounds).tolist():
            if bounds[other] > best[0]:
                break
            best = min(best, (chamfer_distance(clouds[row], others[other]), other))
        return best

    distances, numbers = zip(*in_threads(nearest, range(len(clouds))), strict=True)
    return Nearest(np.array(distances), np.array(numbers))


def _one_way_bounds(clouds: Clouds, others: Clouds) -> NDArray[np.float32]:
    """[i, j] is no more than the mean squared distance from the points of cloud i to other j."""
    nodes, weights, shortfalls = zip(*in_threads(_spread, clouds), strict=True)
    columns = np.concatenate(nodes)
    is_used = np.zeros(_SIDE**3, bool)
    is_used[columns] = True
    starts = np.cumsum([0, *map(len, nodes)], dtype=np.int32)
    matrix = csr_array((np.concatenate(weights), is_used.cumsum(dtype=np.int32)[columns] - 1, starts))
    used = np.ascontiguousarray(_NODES[:, is_used])

    def batch(first: int) -> NDArray[np.float32]:
        return matrix @ np.stack([_squares(used, other) for other in others[first : first + _BATCH]], axis=1)

    means = np.hstack(list(in_threads(batch, range(0, len(others), _BATCH))))
    return means - np.array(shortfalls, np.float32)[:, None] - SLACK


@njit(cache=True, nogil=True)
def _spread(cloud: NDArray) -> tuple[NDArray, NDArray, float]:
    """The nodes around a cloud's points, their trilinear weights, and how far off they lie, squared."""
    weights, shortfall = np.zeros(_SIDE**3), 0.0
    cell, part = np.empty(3, np.int64), np.empty(3)
    for point in range(cloud.shape[1]):
        for axis in range(3):
            at = (cloud[axis, point] + (0.5 if axis < 2 else 0.0)) * CELLS
            cell[axis] = min(max(int(at), 0), CELLS - 1)
            part[axis] = at - cell[axis]
            shortfall += part[axis] * (1 - part[axis]) / CELLS**2
        for corner in range(8):
            node, weight = 0, 1.0
            for axis in range(3):
                far = corner >> axis & 1
                node, weight = (
                    node * _SIDE + cell[axis] + far,
                    weight * (part[axis] if far else 1 - part[axis]),
                )
            weights[node] += weight
    nodes = np.flatnonzero(weights).astype(np.int32)
    return nodes, (weights[nodes] / cloud.shape[1]).astype(np.float32), shortfall / cloud.shape[1]


@njit(cache=True, nogil=True)
def chamfer_distance(cloud: NDArray, other: NDArray) -> float:
    """The mean squared distance from a point to the other cloud, one way plus the other."""
    return _squares(cloud, other).astype(np.float64).mean() + _squares(other, cloud).astype(np.float64).mean()


@njit(cache=True, nogil=True, fastmath=True)
def _squares(points: NDArray, cloud: NDArray) -> NDArray:
    """Each point's squared distance to the cloud, whose size is a multiple of 4. Both are (3, n)."""
    xs, ys, zs = points[0], points[1], points[2]
    found = np.full(len(xs), 1e9, np.float32)
    terms = np.empty((4, 4), np.float32)
    for first in range(0, cloud.shape[1], 4):
        for k in range(4):
            x, y, z = cloud[0, first + k], cloud[1, first + k], cloud[2, first + k]
            terms[k, 0], terms[k, 1], terms[k, 2], terms[k, 3] = -2 * x, -2 * y, -2 * z, x * x + y * y + z * z
        for i in range(len(xs)):
            near = found[i]
            for k in range(4):
                near = least(
                    near, terms[k, 3] + terms[k, 0] * xs[i] + terms[k, 1] * ys[i] + terms[k, 2] * zs[i]
                )
            found[i] = near
    return found + xs * xs + ys * ys + zs * zs
