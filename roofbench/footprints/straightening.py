"""Eaves that are nearly straight get one facet, not one for each of their edges.

The skeleton is swept from the straight line, and the facet then takes its true edge back.
"""

import math

import numpy as np

from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.kernels import integer, kernel

_MOST_METRES, _MOST_SLANT = 0.15, 0.15


@kernel
def _is_straight(points: Floats, runs: Floats, low: int, size: int, first: int, last: int) -> bool:
    start, end = low + first % size, low + last % size
    dx, dy = points[end, 0] - points[start, 0], points[end, 1] - points[start, 1]
    length = math.sqrt(dx * dx + dy * dy)
    for index in range(first + 1, last):
        inner = low + index % size
        x, y = points[inner, 0] - points[start, 0], points[inner, 1] - points[start, 1]
        along, off = (x * dx + y * dy) / length, abs(x * dy - y * dx) / length
        is_near = off < min(_MOST_METRES, _MOST_SLANT * min(along, length - along))
        if not is_near or runs[inner] != runs[start] or runs[start] == 0:
            return False
    return True


@kernel
def straightened(points: Floats, starts: Indices, runs: Floats) -> tuple[Indices, Indices]:
    """The points that are kept, and where each ring starts among them."""
    kept, new_starts, count = np.empty(len(points), np.int64), np.zeros(len(starts), np.int64), 0
    for ring in range(len(starts) - 1):
        low, size, corner = starts[ring], starts[ring + 1] - starts[ring], integer(0)
        while corner < size and _is_straight(points, runs, low, size, corner + size - 1, corner + size + 1):
            corner += 1
        first = corner
        while first < corner + size:
            last = first + 1
            while last < corner + size and _is_straight(points, runs, low, size, first, last + 1):
                last += 1
            kept[count], count, first = low + first % size, count + 1, last
        if count - new_starts[ring] < 3:
            count = new_starts[ring] + size
            for index in range(size):
                kept[new_starts[ring] + index] = low + index
        new_starts[ring + 1] = count
    return kept[:count], new_starts


@kernel
def restored(points: Floats, starts: Indices, kept: Indices, new_starts: Indices) -> Floats:
    """Arcs that take each straight line away and put the true edges back. The last column names the line."""
    arcs, count = np.empty((2 * len(points), 5)), 0
    for ring in range(len(starts) - 1):
        for line in range(new_starts[ring], new_starts[ring + 1]):
            end = kept[line + 1 if line + 1 < new_starts[ring + 1] else new_starts[ring]]
            a, b, first = end, kept[line], count
            while a != end or count == first:
                arcs[count, 0], arcs[count, 1], arcs[count, 4] = points[a, 0], points[a, 1], line
                arcs[count, 2], arcs[count, 3], count = points[b, 0], points[b, 1], count + 1
                a, b = b, b + 1 if b + 1 < starts[ring + 1] else starts[ring]
            count = count if count > first + 2 else first
    return arcs[:count]
