"""The numbers that describe a cut to the network: its two ends, and the shapes on its two sides."""

import math

import numpy as np

from roofbench.footprints.footprint import Floats
from roofbench.footprints.kernels import heading, integer, kernel
from roofbench.methods.footprints.learned.cuts import all_cuts, piece
from roofbench.methods.footprints.sides import (
    BEND,
    DX,
    DY,
    LENGTH,
    NEXT,
    PREVIOUS,
    SHAPE_SIZE,
    STEP_SIZE,
    X,
    Y,
    axis_of,
    describe_shape,
    describe_walk,
    extent,
    fine,
    ray,
    scaled,
    sides_of,
)

MOST_CORNERS = 40
_LARGEST_SHARE = 0.75
_ONE_END = 6 + 5 * STEP_SIZE
CUT_MIRRORED = _ONE_END
"""A mirror swaps this many first numbers of a description with the next as many."""
CUT_SIZE = 2 * _ONE_END + 3 * SHAPE_SIZE + 16


@kernel
def _describe_end(
    annex: Floats, rest: Floats, own: int, beside: int, x: float, y: float, way: int, out: Floats, at: int
) -> None:
    """The rest's outline walking away from one end of the cut, and the annex's. `way` is the rest's."""
    along = (x - rest[beside, X]) * rest[beside, DX] + (y - rest[beside, Y]) * rest[beside, DY]
    flank = rest[beside, LENGTH] - along if way == NEXT else along
    along = (x - annex[own, X]) * annex[own, DX] + (y - annex[own, Y]) * annex[own, DY]
    out[at], out[at + 1], out[at + 2] = scaled(flank), flank > 0.05, scaled(rest[beside, LENGTH])
    out[at + 3] = (along if way == NEXT else annex[own, LENGTH] - along) > 0.05
    out[at + 4], out[at + 5] = scaled(annex[own, LENGTH]), fine(rest[beside, BEND])
    describe_walk(rest, beside, way, integer(3), out, at + 6)
    describe_walk(annex, own, NEXT + PREVIOUS - way, integer(2), out, at + 6 + 3 * STEP_SIZE)


@kernel
def described_cuts(ring: Floats, made: int) -> tuple[Floats, Floats]:
    """The cuts on offer after `made` others, and CUT_SIZE numbers on each. The first row is not to cut."""
    starts = np.zeros(2, np.int64)
    starts[1] = len(ring)
    sides, side_of = sides_of(ring, starts)
    cuts = all_cuts(ring, sides, side_of) if len(ring) <= MOST_CORNERS else np.empty((0, 4))
    kept, rows, count = np.zeros((len(cuts) + 1, 4)), np.zeros((len(cuts) + 1, CUT_SIZE)), 1
    shapes, at = integer(2 * _ONE_END), 2 * _ONE_END + 3 * SHAPE_SIZE
    whole, rows[0, at], rows[0, at + 1] = describe_shape(sides, rows[0], shapes), 1, made
    forward, backward = integer(NEXT), integer(PREVIOUS)
    for cut in range(len(cuts)):
        start, end, x, y, out = cuts[cut, 0], cuts[cut, 1], cuts[cut, 2], cuts[cut, 3], rows[count]
        small, is_bent = piece(ring, start, end, x, y), not math.isnan(x)
        starts[1] = len(small)
        annex, annex_side = sides_of(small, starts)
        area = describe_shape(annex, out, shapes + SHAPE_SIZE)
        if not 0.5 < area < _LARGEST_SHARE * whole:
            continue
        large = piece(ring, end, start, x, y)
        starts[1] = len(large)
        rest, rest_side = sides_of(large, starts)
        describe_shape(rest, out, shapes + 2 * SHAPE_SIZE)
        for column in range(shapes, shapes + SHAPE_SIZE):
            out[column] = rows[0, column]
        last = len(large) - 1
        first, own = last - is_bent, len(small) - 1 - is_bent
        x0, y0, x1, y1 = large[0, 0], large[0, 1], small[0, 0], small[0, 1]
        _describe_end(annex, rest, annex_side[own], rest_side[last], x0, y0, forward, out, integer(0))
        _describe_end(annex, rest, annex_side[-1], rest_side[first], x1, y1, backward, out, shapes // 2)
        ax, ay, a = heading(large, first, (first + 1) % len(large))
        bx, by, b = heading(large, last, integer(0))
        leg, dx, dy, length = (first, ax, ay, a) if a > b else (last, bx, by, b)
        x, y = large[leg, 0] + dx * length / 2, large[leg, 1] + dy * length / 2
        (left, right), (out_of, into) = extent(rest, x, y, dx, dy), extent(rest, x, y, -dy, dx)
        (back, ahead), depth = extent(annex, x, y, dx, dy), extent(annex, x, y, -dy, dx)[0]
        ux, uy, _ = axis_of(rest)
        values = (
            0.0, float(made), area / whole, 1.0 * is_bent, ax * by - ay * bx, scaled(length),
            scaled(min(a, b)), scaled(left + right), scaled(into), scaled(out_of), scaled(depth),
            scaled(back + ahead),
            scaled(ray(rest, rest_side[leg], x, y, -dy, dx)[0]), float(len(sides) - len(rest)),
            fine(min(abs(dx * ux + dy * uy), abs(dx * uy - dy * ux))),
            scaled(depth - out_of),
        )  # fmt: skip
        for column in range(len(values)):
            out[at + column] = values[column]
        for column in range(4):
            kept[count, column] = cuts[cut, column]
        count += 1
    return kept[:count], rows[:count]
