"""Facets seen from above, as loose arcs. Two are compared in a microsecond, with no polygon ever made."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roofbench.footprints.facets import MERGE_DEGREES, SMALLEST_AREA
from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.kernels import kernel

FOLD = math.sin(math.radians(1.4 * MERGE_DEGREES))
"""Eaves that meet at less than this give facets that count as one, at a usual pitch."""

# Columns of `Plans.table`. The facet's spans are the rows from FIRST to END.
AREA, FACE, FIRST, END, LEFT, RIGHT, LOW, HIGH = range(8)


class Plans(NamedTuple):
    spans: Floats
    """Rows (least x, greatest x, y at the least, slope, +1 if the facet lies below the arc or else -1)."""
    table: Floats


@kernel
def plans_of(arcs: Floats, faces: int) -> Plans:
    """The faces that are large enough to count. An arc is (x0, y0, x1, y1, face)."""
    spans, table, count = np.empty((len(arcs), 5)), np.zeros((faces + 1, 8)), 0
    for arc in range(len(arcs)):
        table[int(arcs[arc, 4]) + 1, FIRST] += 1
    for face in range(faces):
        table[face + 1, FIRST] += table[face, FIRST]
        table[face, FACE], table[face, END] = face, table[face, FIRST]
        table[face, LEFT], table[face, RIGHT], table[face, LOW], table[face, HIGH] = 1e9, -1e9, 1e9, -1e9
    for arc in range(len(arcs)):
        x0, y0, x1, y1, face = arcs[arc, 0], arcs[arc, 1], arcs[arc, 2], arcs[arc, 3], int(arcs[arc, 4])
        table[face, AREA] += (x0 - x1) * (y0 + y1) / 2
        table[face, LEFT], table[face, RIGHT] = min(table[face, LEFT], x0), max(table[face, RIGHT], x0)
        table[face, LOW], table[face, HIGH] = min(table[face, LOW], y0), max(table[face, HIGH], y0)
        if abs(x1 - x0) > 1e-5:
            row, table[face, END] = int(table[face, END]), table[face, END] + 1
            spans[row, 0], spans[row, 1], spans[row, 2] = min(x0, x1), max(x0, x1), y0 if x0 < x1 else y1
            spans[row, 3], spans[row, 4] = (y1 - y0) / (x1 - x0), 1 if x1 < x0 else -1
    for face in range(faces):
        for column in range(8):
            table[count, column] = table[face, column]
        count += table[face, AREA] >= SMALLEST_AREA
    return Plans(spans, table[:count])


@kernel
def shared_area(one: Plans, a: int, other: Plans, b: int) -> float:
    """A polygon is a signed sum of the areas under its arcs, so an intersection sums over pairs."""
    p, q, base, total = one.spans, other.spans, one.table[a, LOW], 0.0
    for i in range(int(one.table[a, FIRST]), int(one.table[a, END])):
        for j in range(int(other.table[b, FIRST]), int(other.table[b, END])):
            left, right = max(p[i, 0], q[j, 0]), min(p[i, 1], q[j, 1])
            if left < right:
                p0, p1 = p[i, 2] + (left - p[i, 0]) * p[i, 3], p[i, 2] + (right - p[i, 0]) * p[i, 3]
                q0, q1 = q[j, 2] + (left - q[j, 0]) * q[j, 3], q[j, 2] + (right - q[j, 0]) * q[j, 3]
                d0, d1 = abs(p0 - q0), abs(p1 - q1)
                gap = d0 + d1 if (p0 - q0) * (p1 - q1) >= 0 else (d0 * d0 + d1 * d1) / (d0 + d1)
                total += p[i, 4] * q[j, 4] * (right - left) * ((p0 + p1 + q0 + q1 - gap) / 4 - base)
    return total


@kernel
def overlap(one: Plans, a: int, other: Plans, b: int) -> float:
    """The intersection over the union, or 0 where that is under a half and the two cannot pair."""
    s, t = one.table, other.table
    width = min(s[a, RIGHT], t[b, RIGHT]) - max(s[a, LEFT], t[b, LEFT])
    height = min(s[a, HIGH], t[b, HIGH]) - max(s[a, LOW], t[b, LOW])
    both = s[a, AREA] + t[b, AREA]
    if 3 * min(max(width, 0.0) * height, s[a, AREA], t[b, AREA]) < both:
        return 0.0
    shared = shared_area(one, a, other, b)
    return shared / (both - shared) if 3 * shared > both else 0.0


@kernel
def facet_at(plans: Plans, x: float, y: float) -> int:
    """The row of the facet that holds a point, or -1."""
    for facet in range(len(plans.table)):
        winding, spans = 0.0, plans.spans
        for i in range(int(plans.table[facet, FIRST]), int(plans.table[facet, END])):
            if spans[i, 0] <= x < spans[i, 1] and y < spans[i, 2] + (x - spans[i, 0]) * spans[i, 3]:
                winding += spans[i, 4]
        if winding > 0:
            return facet
    return -1


@kernel
def pairings(plans: Plans, owners: Indices, count: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Which of `count` owners has which distinct facet, and which of those pair. `owners` is by face."""
    table, distinct, found = plans.table, np.empty(len(plans.table), np.int64), 0
    has = np.zeros((count, len(table)), np.float32)
    pairs = np.zeros((len(table), len(table)), np.float32)
    for facet in range(len(table)):
        same = 0
        while same < found:
            difference = abs(table[facet, AREA] - table[distinct[same], AREA])
            for column in range(LEFT, HIGH + 1):
                difference += abs(table[facet, column] - table[distinct[same], column])
            if difference < 1e-3 and overlap(plans, facet, plans, distinct[same]) > 0.99:
                break
            same += 1
        if same == found:
            distinct[found], found = facet, found + 1
            for other in range(found):
                pairs[same, other] = pairs[other, same] = overlap(plans, facet, plans, distinct[other]) > 0
        has[owners[int(table[facet, FACE])], same] = 1
    return has[:, :found], pairs[:found, :found]
