"""Lower bounds on the released distance, from one roof to many at once in fp32 vector instructions.

An item that keeps a partner *saves* the penalty less its cost. Corners are matched as in the distance
itself, except that every partner within rounding of the nearest counts as chosen, which can only add savings.
No two facets keep the same partner, so together they save at most the sum of either roof's facets' best.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.metrics.released.packing import LEAST_PENALTY, Corners
from roofbench.metrics.shared.simd import least as _min

SLACK = 1e-3
"""Taken off every bound, for the rounding of fp32."""

TALLEST = 200.0
"""A roof with a greater penalty is too tall for that slack, and is given no bound."""

LANES = 128
_NEAR = np.float32(0.02)  # between squared distances: more than any tie or rounding
_P, _FAR = np.float32(LEAST_PENALTY), np.float32(1e9)


class Lanes(NamedTuple):
    """The facets that have corners, side by side in blocks, by falling number of corners."""

    points: NDArray[np.float32]
    """(slots, 3, LANES). A block has a slot for each corner; spare ones lie too far away to save anything."""
    first_slot: NDArray[np.int64]
    """(blocks + 1,)"""
    share: NDArray[np.float32]
    """(blocks, LANES), one over the facet's number of corners."""
    roof: NDArray[np.uint32]
    """(blocks, LANES)"""


def in_lanes(corners: Corners) -> Lanes:
    counts, facet_counts = np.diff(corners.first_corner), np.diff(corners.first_facet)
    order = np.argsort(-counts, kind="stable")
    facets = order[counts[order] > 0]
    first_slot = np.append(0, counts[facets[::LANES]]).cumsum()
    block, lane = np.divmod(np.argsort(order).repeat(counts), LANES)
    slot = first_slot[block] + np.arange(len(block)) - corners.first_corner[:-1].repeat(counts)
    points = np.full((first_slot[-1], 3, LANES), -1e3, np.float32)
    points[slot, :, lane] = np.minimum(corners.points, TALLEST)
    share = np.zeros((len(first_slot) - 1, LANES), np.float32)
    roof = np.zeros(share.shape, np.uint32)
    share.flat[: len(facets)] = 1 / counts[facets]
    roof.flat[: len(facets)] = np.arange(len(facet_counts)).repeat(facet_counts)[facets]
    return Lanes(points, first_slot, share, roof)


def lower_bounds(queries: Corners, query: int, others: Corners, lanes: Lanes) -> NDArray[np.float64]:
    """On the distance from one of the queries to each of the others."""
    if queries.penalty[query] > TALLEST:
        return np.zeros(len(others.penalty))
    starts = queries.first_corner[queries.first_facet[query] : queries.first_facet[query + 1] + 1]
    points = queries.points[starts[0] : starts[-1]].astype(np.float32)
    own, theirs = (
        np.zeros((len(starts) - 1, len(others.penalty)), np.float32),
        np.zeros(len(others.penalty), np.float32),
    )
    most, most_theirs = np.diff(starts).max(initial=0), np.diff(lanes.first_slot[:2]).sum()
    _best_savings(points, starts - starts[0], *lanes, own, theirs, most, most_theirs)
    saved = np.minimum(own.sum(0), theirs)
    shares = 1 / max(len(own), 1) + 1 / np.maximum(np.diff(others.first_facet), 1)
    return np.where(others.penalty > TALLEST, 0, (2 * LEAST_PENALTY - saved * shares) / 4 - SLACK)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_savings(
    points: NDArray,
    starts: NDArray,
    others: NDArray,
    first_slot: NDArray,
    share: NDArray,
    roof: NDArray,
    own: NDArray,
    theirs: NDArray,
    most: int,
    most_theirs: int,
) -> None:
    """own[facet, roof] gets the most that a facet saves there; theirs[roof], the sum of that roof's best.

    Corner i of ours and corner j of theirs have their `near`est squared distance, and the least one
    `kept` by a corner that may have chosen them. Each innermost loop runs over the lanes k.
    """
    squares = np.empty((most * most_theirs, LANES), np.float32)
    near_a, kept_a = np.empty((most, LANES), np.float32), np.empty((most, LANES), np.float32)
    near_b, kept_b = np.empty((most_theirs, LANES), np.float32), np.empty((most_theirs, LANES), np.float32)
    there, back, best = np.empty(LANES, np.float32), np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for block in range(len(share)):
        slot, m = first_slot[block], first_slot[block + 1] - first_slot[block]
        for k in range(LANES):
            best[k] = 0
        for facet in range(len(own)):
            first, n = starts[facet], starts[facet + 1] - starts[facet]
            if n == 0:
                continue
            for i in range(n):
                for k in range(LANES):
                    near_a[i, k] = kept_a[i, k] = _FAR
            for j in range(m):
                for k in range(LANES):
                    near_b[j, k] = kept_b[j, k] = _FAR
                for i in range(n):
                    x, y, z = points[first + i, 0], points[first + i, 1], points[first + i, 2]
                    for k in range(LANES):
                        dx, dy, dz = (
                            x - others[slot + j, 0, k],
                            y - others[slot + j, 1, k],
                            z - others[slot + j, 2, k],
                        )
                        square = squares[j * n + i, k] = dx * dx + dy * dy + dz * dz
                        near_a[i, k], near_b[j, k] = _min(near_a[i, k], square), _min(near_b[j, k], square)
            for j in range(m):
                for i in range(n):
                    for k in range(LANES):
                        square = squares[j * n + i, k]
                        kept_b[j, k] = _min(kept_b[j, k], square if square - _NEAR <= near_a[i, k] else _FAR)
                        kept_a[i, k] = _min(kept_a[i, k], square if square - _NEAR <= near_b[j, k] else _FAR)
            for k in range(LANES):
                there[k] = back[k] = 0
            for j in range(m):
                for k in range(LANES):
                    there[k] += _P - _min(math.sqrt(kept_b[j, k]), _P)
            for i in range(n):
                for k in range(LANES):
                    back[k] += _P - _min(math.sqrt(kept_a[i, k]), _P)
            own_share = np.float32(1 / n)
            for k in range(LANES):
                there[k] = _min(there[k] * own_share, _P) + _min(back[k] * share[block, k], _P) - _P
                best[k] = -_min(-best[k], -there[k])
            for k in range(LANES):
                own[facet, roof[block, k]] = -_min(-own[facet, roof[block, k]], -there[k])
        for k in range(LANES):
            theirs[roof[block, k]] += best[k]
