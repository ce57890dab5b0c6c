"""An outline as its sides, which are runs of edges nearly in line, and the numbers that describe them.

No number depends on where the outline stands or how it is turned.
"""

import math

import numpy as np

from roofbench.footprints.footprint import Floats, Indices, joined
from roofbench.footprints.kernels import heading, kernel

# Columns of a table of sides. CUT is the share of the side that a cut made, BEND is the greatest turn
# within it, and NEXT and PREVIOUS are rows.
X, Y, DX, DY, LENGTH, CUT, BEND, NEXT, PREVIOUS = range(9)
SHAPE_SIZE, STEP_SIZE = 13, 6

_IN_LINE = math.cos(math.radians(16))


def marked(rings: tuple[Floats, ...]) -> tuple[Floats, Indices]:
    """The rings joined, as rows (x, y, 1 if a cut made the edge that leaves the point)."""
    points, starts = joined(rings)
    return points if points.shape[1] == 3 else np.concatenate((points, np.zeros((len(points), 1))), 1), starts


@kernel
def sides_of(points: Floats, starts: Indices) -> tuple[Floats, Indices]:
    """The sides, and each edge's side. It takes what `marked` gives."""
    sides, side_of, count = np.zeros((len(points), 9)), np.empty(len(points), np.int64), 0
    for ring in range(len(starts) - 1):
        low, size, first = starts[ring], starts[ring + 1] - starts[ring], count
        sharpest, least = 0, 2.0
        for index in range(size):
            ax, ay, _ = heading(points, low + (index - 1) % size, low + index)
            bx, by, _ = heading(points, low + index, low + (index + 1) % size)
            if ax * bx + ay * by < least:
                sharpest, least = index, ax * bx + ay * by
        corner = low + sharpest
        for step in range(size):
            edge, end = low + (sharpest + step) % size, low + (sharpest + step + 1) % size
            dx, dy, length = heading(points, edge, end)
            if step == 0 or dx * sides[count - 1, DX] + dy * sides[count - 1, DY] < _IN_LINE:
                sides[count, X], sides[count, Y], corner = points[edge, 0], points[edge, 1], edge
                count += 1
            side = side_of[edge] = count - 1
            sides[side, BEND] = max(sides[side, BEND], abs(dx * sides[side, DY] - dy * sides[side, DX]))
            sides[side, DX], sides[side, DY], sides[side, LENGTH] = heading(points, corner, end)
            sides[side, CUT] += points[edge, 2] * length
        for side in range(first, count):
            sides[side, CUT] /= sides[side, LENGTH]
            sides[side, NEXT] = side + 1 if side + 1 < count else first
            sides[side, PREVIOUS] = side - 1 if side > first else count - 1
    return sides[:count], side_of


@kernel
def turn(sides: Floats, before: int, after: int) -> tuple[float, float]:
    """The sine, which is positive at a convex corner, and the cosine."""
    ax, ay, bx, by = sides[before, DX], sides[before, DY], sides[after, DX], sides[after, DY]
    return ax * by - ay * bx, ax * bx + ay * by


@kernel
def is_end(sides: Floats, side: int) -> bool:
    """Whether it lies between two outer corners."""
    before, after = int(sides[side, PREVIOUS]), int(sides[side, NEXT])
    return min(turn(sides, before, side)[0], turn(sides, side, after)[0]) > 0.5


@kernel
def axis_of(sides: Floats) -> tuple[float, float, float]:
    """The direction that the sides mostly run along or across, and how well they do, up to 1."""
    cos, sin, total = 0.0, 0.0, 0.0
    for side in range(len(sides)):
        c, s = sides[side, DX] ** 2 - sides[side, DY] ** 2, 2 * sides[side, DX] * sides[side, DY]
        weight = sides[side, LENGTH] ** 2
        cos, sin, total = cos + weight * (c * c - s * s), sin + weight * 2 * c * s, total + weight
    angle = math.atan2(sin, cos) / 4
    return math.cos(angle), math.sin(angle), math.sqrt(cos * cos + sin * sin) / total


@kernel
def extent(sides: Floats, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """How far the outline reaches from a point, against a direction and along it."""
    low, high = np.inf, -np.inf
    for side in range(len(sides)):
        along = (sides[side, X] - x) * dx + (sides[side, Y] - y) * dy
        low, high = min(low, along), max(high, along)
    return -low, high


@kernel
def ray(sides: Floats, skipped: int, x: float, y: float, dx: float, dy: float) -> tuple[float, int]:
    """The distance to the first side that a ray leaves the outline through, and that side."""
    nearest, hit = np.inf, skipped
    for side in range(len(sides)):
        facing = dx * sides[side, DY] - dy * sides[side, DX]
        if facing > 1e-9 and side != skipped:
            px, py = sides[side, X] - x, sides[side, Y] - y
            distance = (px * sides[side, DY] - py * sides[side, DX]) / facing
            if 0 <= distance < nearest and 0 <= (px * dy - py * dx) / facing <= sides[side, LENGTH]:
                nearest, hit = distance, side
    return (nearest if hit != skipped else 0.0), hit


@kernel
def scaled(metres: float) -> float:
    return math.log(max(metres, 0.0) + 0.5)


@kernel
def fine(radians: float) -> float:
    """A scale on which a hundredth of a degree shows: walls that were drawn together are exactly square."""
    return math.asinh(radians / 2e-4)


@kernel
def describe_shape(sides: Floats, out: Floats, at: int) -> float:
    """Write SHAPE_SIZE numbers on the whole outline. Gives its area."""
    area, around, cut, reflex, shortest = 0.0, 0.0, 0.0, 0, np.inf
    least, mean, most = np.inf, 0.0, 0.0
    for side in range(len(sides)):
        x, y, length = sides[side, X] - sides[0, X], sides[side, Y] - sides[0, Y], sides[side, LENGTH]
        area += (x * sides[side, DY] - y * sides[side, DX]) * length / 2
        around, cut, shortest = around + length, cut + sides[side, CUT] * length, min(shortest, length)
        sin, cos = turn(sides, side, int(sides[side, NEXT]))
        reflex, skew = reflex + (sin < 0), fine(abs(sin * cos))
        least, mean, most = min(least, skew), mean + skew / len(sides), max(most, skew)
    dx, dy, squareness = axis_of(sides)
    (a, b), (c, d) = extent(sides, 0.0, 0.0, dx, dy), extent(sides, 0.0, 0.0, -dy, dx)
    long, short = max(a + b, c + d), min(a + b, c + d)
    out[at], out[at + 1], out[at + 2] = scaled(area), scaled(long), scaled(short)
    out[at + 3], out[at + 4] = area / (long * short + 1e-6), math.log(min(len(sides), 40))
    out[at + 5], out[at + 6], out[at + 7] = math.log(1 + min(reflex, 20)), squareness, cut / around
    out[at + 8], out[at + 9] = scaled(shortest), scaled(4 * area / around)
    out[at + 10], out[at + 11], out[at + 12] = least, mean, most
    return area


@kernel
def describe_walk(sides: Floats, side: int, way: int, steps: int, out: Floats, at: int) -> None:
    """Write STEP_SIZE numbers on each of the sides that follow; `way` is the column NEXT or PREVIOUS."""
    for index in range(at, at + steps * STEP_SIZE, STEP_SIZE):
        other = int(sides[side, way])
        sin, cos = turn(sides, side, other)
        out[index], out[index + 1] = scaled(sides[other, LENGTH]), sides[other, CUT]
        out[index + 2], out[index + 3], side = sin if way == NEXT else -sin, cos, other
        out[index + 4], out[index + 5] = fine(out[index + 2] * cos), fine(abs(sin * cos))
