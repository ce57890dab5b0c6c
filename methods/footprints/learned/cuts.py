"""The cuts that could part an annex from a house: walls carried on from inner corners, straight or bent.

A cut is a row (from, to, x, y). Its ends are places on the ring, an edge's index plus a share of its
length, and (x, y) is its bend, or NaN. The annex lies along the ring from the first end to the second.
"""

import math

import numpy as np

from roofbench.footprints.footprint import Floats
from roofbench.footprints.kernels import integer, kernel
from roofbench.methods.footprints.sides import (
    DX,
    DY,
    LENGTH,
    axis_of,
    turn,
)

_SNAP = 0.3  # metres; a cut that passes this near a corner ends there


@kernel
def _place(ring: Floats, at: float) -> tuple[float, float]:
    edge, share = int(at), at - int(at)
    end = (edge + 1) % len(ring)
    return (
        ring[edge, 0] + share * (ring[end, 0] - ring[edge, 0]),
        ring[edge, 1] + share * (ring[end, 1] - ring[edge, 1]),
    )


@kernel
def _reach(ring: Floats, corner: int, dx: float, dy: float) -> tuple[float, float]:
    """Where on the ring a ray from a corner ends, and how far it goes. The place is -1 if it has no room."""
    size, x, y = len(ring), ring[corner, 0], ring[corner, 1]
    place, nearest = -1.0, np.inf
    for edge in range(size):
        end = (edge + 1) % size
        ax, ay, bx, by = ring[edge, 0] - x, ring[edge, 1] - y, ring[end, 0] - x, ring[end, 1] - y
        left, right = ay * dx - ax * dy, by * dx - bx * dy
        if edge != corner and end != corner and left <= 0 < right:
            share = left / (left - right)
            distance = (ax + share * (bx - ax)) * dx + (ay + share * (by - ay)) * dy
            if 0 < distance < nearest:
                place, nearest = edge + share, distance
    limit = nearest + _SNAP
    for other in range(size):
        ax, ay = ring[other, 0] - x, ring[other, 1] - y
        if abs(ay * dx - ax * dy) < _SNAP < ax * dx + ay * dy < limit:
            place, nearest, limit = float(other), ax * dx + ay * dy, ax * dx + ay * dy
    return (place if nearest > 0.5 else -1.0), nearest


@kernel
def _is_clear(ring: Floats, x0: float, y0: float, x1: float, y1: float) -> bool:
    """Whether a segment keeps off the ring but at its ends, and runs inside it."""
    dx, dy, is_inside = x1 - x0, y1 - y0, False
    length = math.sqrt(dx * dx + dy * dy)
    for edge in range(len(ring)):
        end = (edge + 1) % len(ring)
        ax, ay, bx, by = ring[edge, 0] - x0, ring[edge, 1] - y0, ring[end, 0] - x0, ring[end, 1] - y0
        left, right = (ay * dx - ax * dy) / length, (by * dx - bx * dy) / length
        along, further = (ax * dx + ay * dy) / length, (bx * dx + by * dy) / length
        if abs(left) < 0.03 and 1e-6 < along < length - 1e-6:
            return False
        if max(abs(left), abs(right)) < 0.03 and min(along, further) < length / 2 < max(along, further):
            return False
        if (left > 0) != (right > 0):
            crossing = along + (further - along) * left / (left - right)
            if 1e-6 < crossing < length - 1e-6:
                return False
        if (along > length / 2) != (further > length / 2):
            is_inside ^= left + (right - left) * (length / 2 - along) / (further - along) > 0
    return is_inside


@kernel
def piece(ring: Floats, start: float, end: float, x: float, y: float) -> Floats:
    """The ring from one place to another, closed by the cut."""
    size, first = len(ring), int(start)
    inner = (math.ceil(end) - 1 - first) % size
    out = np.ones((inner + (2 if math.isnan(x) else 3), 3))
    for index in range(inner + 1):
        for column in range(3):
            out[index, column] = ring[(first + index) % size, column]
    out[0, 0], out[0, 1] = _place(ring, start)
    out[-1, 0], out[-1, 1] = x, y
    out[inner + 1, 0], out[inner + 1, 1] = _place(ring, end)
    return out


@kernel
def _offer(cuts: Floats, count: int, start: float, end: float, x: float, y: float) -> int:
    """Add a cut, with the annex on either side, unless it is there."""
    for row in range(count):
        if cuts[row, 0] == start and cuts[row, 1] == end and math.isnan(x) and math.isnan(cuts[row, 2]):
            return count
    for row, a, b in ((count, start, end), (count + 1, end, start)):
        cuts[row, 0], cuts[row, 1], cuts[row, 2], cuts[row, 3] = a, b, x, y
    return count + 2


@kernel
def all_cuts(ring: Floats, sides: Floats, side_of: np.ndarray) -> Floats:
    rays, found = np.empty((2 * len(sides), 4)), 0
    cuts, count = np.empty((4 * len(sides) * (len(sides) + 1), 4)), integer(0)
    ux, uy, _ = axis_of(sides)
    for corner in range(len(ring)):
        before, after = side_of[corner - 1], side_of[corner]
        if before == after or turn(sides, before, after)[0] >= 0:
            continue
        for side, sign in ((before, 1.0), (after, -1.0)):
            dx, dy = sign * sides[side, DX], sign * sides[side, DY]
            # A short wall's direction is mostly noise, so one that is nearly square counts as square.
            for ax, ay in ((ux, uy), (-uy, ux), (-ux, -uy), (uy, -ux)):
                if dx * ax + dy * ay > 0.9 and abs(dx * ay - dy * ax) * sides[side, LENGTH] < 0.2:
                    dx, dy = ax, ay
            place, distance = _reach(ring, corner, dx, dy)
            if place >= 0:
                rays[found, 0], rays[found, 1], rays[found, 2], rays[found, 3] = corner, dx, dy, distance
                found += 1
                x, y = _place(ring, place)
                if _is_clear(ring, ring[corner, 0], ring[corner, 1], x, y):
                    count = _offer(cuts, count, float(corner), place, np.nan, np.nan)
    for one in range(found):
        for other in range(one):
            a, b = int(rays[one, 0]), int(rays[other, 0])
            sin = rays[one, 1] * rays[other, 2] - rays[one, 2] * rays[other, 1]
            px, py = ring[b, 0] - ring[a, 0], ring[b, 1] - ring[a, 1]
            s, t = (
                (px * rays[other, 2] - py * rays[other, 1]) / sin,
                (px * rays[one, 2] - py * rays[one, 1]) / sin,
            )
            if abs(sin) > 0.7 and _SNAP < s < rays[one, 3] - _SNAP and _SNAP < t < rays[other, 3] - _SNAP:
                x, y = ring[a, 0] + s * rays[one, 1], ring[a, 1] + s * rays[one, 2]
                count = _offer(cuts, count, float(a), float(b), x, y)
    return cuts[:count]


def split(ring: Floats, cut: Floats) -> tuple[Floats, Floats]:
    """The annex, and the rest."""
    start, end, x, y = cut.tolist()
    return piece(ring, start, end, x, y), piece(ring, end, start, x, y)
