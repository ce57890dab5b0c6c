"""What the compiled geometry of footprints shares."""

import math
from typing import cast

import numpy as np
from numba import njit

from roofbench.footprints.footprint import Floats, Indices

kernel = njit(cache=True, error_model="numpy")
integer = cast("type[int]", np.int64)
"""Wraps a constant that a kernel is given, which numba would otherwise compile that kernel again for."""


@kernel
def heading(points: Floats, start: int, end: int) -> tuple[float, float, float]:
    """The direction from one point to another, and the distance."""
    dx, dy = points[end, 0] - points[start, 0], points[end, 1] - points[start, 1]
    length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
    return dx / length, dy / length, length


@kernel
def area_of(points: Floats, starts: Indices) -> float:
    area = 0.0
    for ring in range(len(starts) - 1):
        last = starts[ring + 1] - 1
        for index in range(starts[ring], starts[ring + 1]):
            area += (points[last, 0] - points[index, 0]) * (points[last, 1] + points[index, 1]) / 2
            last = index
    return area
