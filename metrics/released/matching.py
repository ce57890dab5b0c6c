"""The released distance between two roofs, from their facets' corners.

Each item chooses its cheapest partner. Of those that chose the same one, the cheapest keeps its cost, and
the others pay the penalty of the roof that is being matched from. This holds for corners and for facets.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.metrics.released.packing import Corners


@njit(cache=True, nogil=True)
def distance(one: Corners, a: int, other: Corners, b: int) -> float:
    """Between roof a of one pack and roof b of another."""
    return (_one_way(one, a, other, b) + _one_way(other, b, one, a)) / 4


@njit(cache=True, nogil=True)
def _one_way(one: Corners, a: int, other: Corners, b: int) -> float:
    penalty, tie = one.penalty[a], max(one.tie[a], other.tie[b])
    starts = one.first_corner[one.first_facet[a] : one.first_facet[a + 1] + 1]
    other_starts = other.first_corner[other.first_facet[b] : other.first_facet[b + 1] + 1]
    facets, partners = len(starts) - 1, len(other_starts) - 1
    if facets == 0:  # too thin to cover a pixel
        return penalty
    kept = np.full(max(partners, 1), np.inf)
    kept_corners = np.full(max(starts[-1] - starts[0], other_starts[-1] - other_starts[0]), np.inf)
    for f in range(facets):
        corners = one.points[starts[f] : starts[f + 1]]
        least, partner = penalty + 1 if len(corners) else penalty, len(kept) - 1
        for g in range(partners):
            others = other.points[other_starts[g] : other_starts[g + 1]]
            if len(corners) and len(others):
                cost = _match_corners(corners, others, penalty, tie, kept_corners)
                cost += _match_corners(others, corners, penalty, tie, kept_corners)
                if cost < least - tie:
                    least, partner = cost, g
        kept[partner] = min(kept[partner], least)
    return _mean_cost(kept, facets, penalty)


@njit(cache=True, nogil=True)
def _match_corners(corners: NDArray, others: NDArray, penalty: float, tie: float, kept: NDArray) -> float:
    for i in range(len(corners)):
        least, partner = np.inf, 0
        for j in range(len(others)):
            square = 0.0
            for axis in range(3):
                square += (corners[i, axis] - others[j, axis]) ** 2
            if math.sqrt(square) < least - tie:
                least, partner = math.sqrt(square), j
        kept[partner] = min(kept[partner], least)
    return _mean_cost(kept[: len(others)], len(corners), penalty)


@njit(cache=True, nogil=True)
def _mean_cost(kept: NDArray, items: int, penalty: float) -> float:
    """`kept` holds each partner's cheapest cost, or infinity if none chose it; it is left all infinite."""
    total, losers = 0.0, items
    for partner in range(len(kept)):
        if kept[partner] < np.inf:
            total, losers, kept[partner] = total + kept[partner], losers - 1, np.inf
    return (total + losers * penalty) / items
