"""The compiled part of the exact RMMD: D_F and D_M of section 5.2, and a lower bound on D_M."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

SQUARE = 16.0
UNMATCHED = SQUARE * math.sqrt(2)
TIE = 2.0**-13
"""Costs are ranked to this step, 0.12 mm, so that rounding noise does not decide between equal ones."""

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Models(NamedTuple):
    """Model m has the facets from first_facet[m] up to first_facet[m + 1], and points go likewise."""

    first_facet: Indices
    first_point: Indices
    points: Floats
    balls: Floats
    """For each facet: its points' mean, their greatest distance from it, and their number."""


@njit(cache=True, nogil=True, inline="always")
def _rank(cost: float) -> float:
    return np.floor(cost / TIE + 0.5)


@njit(cache=True, nogil=True, inline="always")
def _both_ways(matched: float, n: float, m: float) -> float:
    """The mean of the two one-way distances between n and m items, whose pairs cost `matched` in all."""
    if n == 0 or m == 0:
        return UNMATCHED if n != m else 0.0
    return (matched * (n + m) + UNMATCHED * abs(n - m) * min(n, m)) / (2 * n * m)


@njit(cache=True, nogil=True, inline="always")
def _greedy(costs: Floats, n: int, m: int, partners: Indices) -> float:
    """Match the first n rows and m columns by rising cost, the earlier on a tie, and return the total.

    `partners` becomes each row's column (partners[0]) and each column's row (partners[1]), or -1.
    A pair that is the cheapest left in both its row and its column is in the greedy matching, so following
    cheapest choices finds every pair without a sort.
    """
    partners[0, :n] = -1
    partners[1, :m] = -1
    total, first = 0.0, 0
    for _ in range(min(n, m)):
        while partners[0, first] >= 0:
            first += 1
        row, column, last_row = first, -1, -1
        while row != last_row:
            last_row, least = row, np.inf
            for j in range(m):
                if partners[1, j] < 0 and _rank(costs[row, j]) < least:
                    column, least = j, _rank(costs[row, j])
            least = np.inf
            for i in range(first, n):
                if partners[0, i] < 0 and _rank(costs[i, column]) < least:
                    row, least = i, _rank(costs[i, column])
        partners[0, row], partners[1, column] = column, row
        total += costs[row, column]
    return total


@njit(cache=True, nogil=True, inline="always")
def _between(a: Floats, i: int, b: Floats, j: int) -> float:
    return math.sqrt((a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2 + (a[i, 2] - b[j, 2]) ** 2)


@njit(cache=True, nogil=True)
def match_models(a: Models, one: int, b: Models, other: int) -> tuple[float, Indices]:
    """The distance between two models, and the partner of each facet of the first, or -1."""
    a_first, b_first = a.first_facet[one], b.first_facet[other]
    n, m = a.first_facet[one + 1] - a_first, b.first_facet[other + 1] - b_first
    a_starts, b_starts = a.first_point[a_first : a_first + n + 1], b.first_point[b_first : b_first + m + 1]
    most = 0
    for starts in (a_starts, b_starts):
        for facet in range(len(starts) - 1):
            most = max(most, starts[facet + 1] - starts[facet])
    facet_costs, point_costs = np.empty((n, m)), np.empty((most, most))
    partners = np.empty((2, max(most, n, m)), np.int64)
    for f in range(n):
        for g in range(m):
            p, q = a_starts[f + 1] - a_starts[f], b_starts[g + 1] - b_starts[g]
            for i in range(p):
                for j in range(q):
                    point_costs[i, j] = _between(a.points, a_starts[f] + i, b.points, b_starts[g] + j)
            facet_costs[f, g] = _both_ways(_greedy(point_costs, p, q, partners), p, q)
    return _both_ways(_greedy(facet_costs, n, m, partners), n, m), partners[0, :n]


@njit(cache=True, nogil=True)
def lower_bounds(a: Models, one: int, b: Models) -> Floats:
    """For each model of b, a number that its distance to model `one` of a is not below."""
    own = a.balls[a.first_facet[one] : a.first_facet[one + 1]]
    by_row, bounds = np.empty(len(own)), np.empty(len(b.first_facet) - 1)
    for other in range(len(bounds)):
        by_row[:] = np.inf
        by_columns = 0.0
        for g in range(b.first_facet[other], b.first_facet[other + 1]):
            by_column = np.inf
            for f in range(len(own)):
                p, q = own[f, 4], b.balls[g, 4]
                # Matched points lie as far apart as their means, and each one left out shifts a mean so far.
                shift = (p - q) * own[f, 3] if p > q else (q - p) * b.balls[g, 3]
                bound = _both_ways(max(min(p, q) * _between(own, f, b.balls, g) - shift, 0.0), p, q)
                by_row[f], by_column = min(by_row[f], bound), min(by_column, bound)
            by_columns += by_column
        n, m = len(own), b.first_facet[other + 1] - b.first_facet[other]
        # Every facet of the smaller model is matched, at no less than its cheapest bound.
        bounds[other] = _both_ways(max(by_row.sum() if n <= m else 0.0, by_columns if m <= n else 0.0), n, m)
    return bounds - 1e-9


@njit(cache=True, nogil=True)
def cheapest_free(
    a: Models, one: int, b: Models, bounds: Floats, order: Indices, known: Floats, taken: NDArray[np.bool_]
) -> tuple[float, int]:
    """The rank and index of the model of b nearest to `one` that is not taken, the earlier on a tie.

    `order` sorts `bounds`. `known` keeps the distances worked out so far, and is negative elsewhere.
    """
    best = (np.inf, -1)
    for other in order:
        if _rank(bounds[other]) > best[0]:
            break
        if not taken[other]:
            if known[other] < 0:
                known[other] = match_models(a, one, b, other)[0]
            if (_rank(known[other]), other) < best:
                best = (_rank(known[other]), other)
    return best
