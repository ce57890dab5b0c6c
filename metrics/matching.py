"""The released distance between two roofs, from their facets' corners, and the search for the nearest roof."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.metrics.corners import corner_points
from roofbench.roofs.raster import rasterise
from roofbench.roofs.roof import CANVAS, PIXEL
from roofbench.roofs.surface import Shape

TIE = 1e-9
"""Costs this close are equal; otherwise rounding noise would choose between partners."""


class Corners(NamedTuple):
    """The corners of many roofs, end to end."""

    points: NDArray[np.float64]
    """(corners, 3)"""
    first_corner: NDArray[np.int64]
    """(facets + 1,), into `points`."""
    first_facet: NDArray[np.int64]
    """(roofs + 1,), into `first_corner`."""
    penalty: NDArray[np.float64]
    """(roofs,), what an item that loses its partner costs when matching from that roof."""


def corners_of(shapes: Iterable[Shape]) -> Corners:
    points, counts, penalties = [], [], []
    for shape in shapes:
        height, plane, _ = rasterise(shape)
        own_points, own_counts = corner_points(height, plane)
        points.append(own_points)
        counts.append(own_counts)
        penalties.append(math.hypot(CANVAS * PIXEL, CANVAS * PIXEL, height.max()))
    return Corners(
        np.concatenate(points),
        np.concatenate(([0], *counts)).cumsum(),
        np.cumsum([0, *map(len, counts)]),
        np.array(penalties),
    )


@njit(cache=True, nogil=True)
def distances(one: Corners, a: int, other: Corners) -> NDArray:
    found = np.empty(len(other.penalty))
    for b in range(len(found)):
        found[b] = _distance(one, a, other, b)
    return found


@njit(cache=True, nogil=True)
def _distance(one: Corners, a: int, other: Corners, b: int) -> float:
    a_starts = one.first_corner[one.first_facet[a] : one.first_facet[a + 1] + 1]
    b_starts = other.first_corner[other.first_facet[b] : other.first_facet[b + 1] + 1]
    n, m = len(a_starts) - 1, len(b_starts) - 1
    gaps = np.empty((a_starts[n] - a_starts[0], b_starts[m] - b_starts[0]))
    for i in range(gaps.shape[0]):
        p = one.points[a_starts[0] + i]
        for j in range(gaps.shape[1]):
            q = other.points[b_starts[0] + j]
            gaps[i, j] = math.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2)
    kept = np.full(max(gaps.shape[0], gaps.shape[1], n, m, 1), np.inf)
    costs = np.full((2, n, m), np.inf)
    for f in range(n):
        for g in range(m):
            block = gaps[
                a_starts[f] - a_starts[0] : a_starts[f + 1] - a_starts[0],
                b_starts[g] - b_starts[0] : b_starts[g + 1] - b_starts[0],
            ]
            if block.size:
                there, lost_there = _match(block, kept)
                back, lost_back = _match(block.T, kept)
                costs[0, f, g] = there + back + (lost_there + lost_back) * one.penalty[a]
                costs[1, f, g] = there + back + (lost_there + lost_back) * other.penalty[b]
    there = _match_facets(costs[0], a_starts, one.penalty[a], kept)
    return (there + _match_facets(costs[1].T, b_starts, other.penalty[b], kept)) / 4


@njit(cache=True, nogil=True, inline="always")
def _match(costs: NDArray, kept: NDArray) -> tuple[float, float]:
    for i in range(costs.shape[0]):
        least, partner = costs[i, 0], 0
        for j in range(1, costs.shape[1]):
            if costs[i, j] < least - TIE:
                least, partner = costs[i, j], j
        kept[partner] = min(kept[partner], least)
    return _settle(kept, costs.shape[0], costs.shape[1])


@njit(cache=True, nogil=True, inline="always")
def _settle(kept: NDArray, items: int, partners: int) -> tuple[float, float]:
    total, lost = 0.0, items
    for j in range(partners):
        if kept[j] < np.inf:
            total, lost, kept[j] = total + kept[j], lost - 1, np.inf
    return total / items, lost / items


@njit(cache=True, nogil=True)
def _match_facets(costs: NDArray, starts: NDArray, penalty: float, kept: NDArray) -> float:
    n, m = costs.shape
    if n == 0:
        return penalty
    for f in range(n):
        least, partner = penalty + (starts[f + 1] > starts[f]), max(m - 1, 0)
        for g in range(m):
            if costs[f, g] < least - TIE:
                least, partner = costs[f, g], g
        kept[partner] = min(kept[partner], least)
    total, lost = _settle(kept, n, max(m, 1))
    return total + lost * penalty
