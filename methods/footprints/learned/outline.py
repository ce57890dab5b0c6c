"""One part of a footprint, in the form that the kernels take."""

import math
from typing import NamedTuple

import numpy as np

from roofbench.footprints.footprint import Floats, Indices
from roofbench.footprints.kernels import area_of, integer, kernel
from roofbench.footprints.wavefront import sweep
from roofbench.methods.footprints.learned.plans import FOLD
from roofbench.methods.footprints.learned.slopes import RUNS
from roofbench.methods.footprints.sides import (
    LENGTH,
    NEXT,
    PREVIOUS,
    SHAPE_SIZE,
    describe_shape,
    marked,
    sides_of,
    turn,
)

MOST_CUTS = 3
PART_SIZE = 2 * SHAPE_SIZE + 3


class Outline(NamedTuple):
    points: Floats
    starts: Indices
    sides: Floats
    side_of: Indices

    @classmethod
    def of(cls, rings: tuple[Floats, ...]) -> "Outline":
        points, starts = marked(rings)
        return cls(points, starts, *sides_of(points, starts))

    def without(self, whole: "Outline") -> float:
        """How much of the whole was cut off this part, as the slopes' network is told it."""
        return math.log1p(max(area_of(whole.points, whole.starts) - area_of(self.points, self.starts), 0)) / 2

    def described(self, choices: Indices, main: "Outline") -> Floats:
        """PART_SIZE numbers, from which the part's pitch and the height of its eaves are predicted."""
        row, lengths = np.empty(PART_SIZE), self.sides[:, LENGTH]
        describe_shape(self.sides, row, 0)
        describe_shape(main.sides, row, SHAPE_SIZE)
        sloped = lengths @ (choices > 0) / lengths.sum()
        row[-3:] = self is main, sloped, sloped > 0
        return row


@kernel
def runs_of(sides: Floats, side_of: Indices, choices: Indices) -> Floats:
    """Each edge's run. A short jog that is a little askew gets the one that keeps its hips diagonal."""
    runs = np.empty(len(side_of))
    for edge in range(len(runs)):
        side = side_of[edge]
        before, after = int(sides[side, PREVIOUS]), int(sides[side, NEXT])
        runs[edge] = RUNS[choices[side]]
        is_jog = turn(sides, before, after)[1] > 0.99 and sides[side, LENGTH] < 3
        if is_jog and choices[side] and choices[before] == choices[after]:
            longer = before if sides[before, LENGTH] > sides[after, LENGTH] else after
            sin, cos = turn(sides, longer, side)
            if abs(cos) < 0.45:
                runs[edge] = max(runs[edge] * abs(sin) + RUNS[choices[longer]] * cos, 0.2)
    return runs


@kernel
def faces_of(
    points: Floats, starts: Indices, sides: Floats, side_of: Indices, choices: Indices
) -> tuple[Floats, Floats]:
    """The arcs and planes of an outline's roof at a usual slope of 1, merged as they are for scoring."""
    return sweep(points, starts, runs_of(sides, side_of, choices), np.inf, FOLD, integer(0))
