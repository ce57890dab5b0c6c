"""Eaves that are nearly in line on both sides of a wing get one plane, and no sliver between two.

Each is moved in to a common line for the sweep, and its facet then takes back the strip that it lost.
"""

import numpy as np

from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.kernels import heading, kernel

REACH = 0.22
"""Metres. No eaves are moved further."""


@kernel
def _line(
    points: Floats, after: Indices, before: Indices, group: Indices
) -> tuple[float, float, float, float]:
    """The line along the edges' inner side, as its direction and offset, and how far it is from them."""
    dx, dy, _ = heading(points, group[0], after[group[0]])
    first, last = group[0], after[group[0]]
    for edge in group:
        if (points[edge, 0] - points[first, 0]) * dx + (points[edge, 1] - points[first, 1]) * dy < 0:
            first = edge
        if (points[after[edge], 0] - points[last, 0]) * dx + (
            points[after[edge], 1] - points[last, 1]
        ) * dy > 0:
            last = after[edge]
    (dx, dy, _), low, high, room = heading(points, first, last), np.inf, -np.inf, np.inf
    for edge in group:
        for end, far in ((edge, before[edge]), (after[edge], after[after[edge]])):
            offset, (x, y, length) = points[end, 1] * dx - points[end, 0] * dy, heading(points, end, far)
            low, high = min(low, offset), max(high, offset)
            room = min(room, length / 3 if abs(x * dy - y * dx) > 0.7 else 0.0)
    return dx, dy, high, high - low if high - low < room else np.inf


@kernel
def aligned(points: Floats, starts: Indices, runs: Floats) -> tuple[Floats, Floats]:
    """The moved points, and the arcs around the strips, whose last column names the edge."""
    size = len(points)
    after, before, group = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    moved, strips, is_done, count = points.copy(), np.empty((4 * size, 5)), np.zeros(size, np.bool_), 0
    for ring in range(len(starts) - 1):
        for edge in range(starts[ring], starts[ring + 1]):
            after[edge] = edge + 1 if edge + 1 < starts[ring + 1] else starts[ring]
            before[after[edge]] = edge
    for edge in range(size):
        group[0], members, (ax, ay, _) = edge, 1, heading(moved, edge, after[edge])
        for other in range(edge + 1, size if runs[edge] > 0 and not is_done[edge] else 0):
            group[members], (bx, by, _) = other, heading(moved, other, after[other])
            if ax * bx + ay * by > 0.98 and runs[other] == runs[edge] and not is_done[other]:
                members += _line(moved, after, before, group[: members + 1])[3] < REACH
        dx, dy, line, spread = _line(moved, after, before, group[:members])
        for one in group[: members if members > 1 and spread > 1e-7 else 0]:
            is_done[one], two = True, after[one]
            old = (moved[one, 0], moved[one, 1], moved[two, 0], moved[two, 1])
            for end, far in ((one, before[one]), (two, after[two])):
                x, y, _ = heading(moved, end, far)
                slide = (line - moved[end, 1] * dx + moved[end, 0] * dy) / (y * dx - x * dy)
                moved[end, 0], moved[end, 1] = moved[end, 0] + slide * x, moved[end, 1] + slide * y
            corners = (*old, moved[two, 0], moved[two, 1], moved[one, 0], moved[one, 1])
            for side in range(4):
                for column in range(4):
                    strips[count, column] = corners[(2 * side + column) % 8]
                strips[count, 4], count = one, count + 1
    return moved, strips[:count]
