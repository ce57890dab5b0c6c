"""Whether the released distance suits a set of roofs: it finds corners only on edges along an axis."""

from collections.abc import Sequence

import numpy as np

from roofbench.roofs.surface import Shape, Surface

MOST_SKEW_ROOFS = 0.1
MOST_SKEW_EDGES = 0.1
"""The share of a roof's eaves and ridges, by length, that may run along no axis."""

_LEVEL = 0.05
"""The steepest rise, per metre, of an edge that counts as an eave or a ridge."""


def unfitness(**sides: Sequence[Shape]) -> dict[str, str]:
    """For `about`: {"unfit": why} if too many roofs of one side are skew, else nothing."""
    for side, shapes in sides.items():
        skew = sum(isinstance(shape, Surface) and is_skew(shape) for shape in shapes)
        if skew > MOST_SKEW_ROOFS * len(shapes):
            return {
                "unfit": f"it assumes axis-aligned edges, and {skew / len(shapes):.0%} of the {side} are skew"
            }
    return {}


def is_skew(surface: Surface) -> bool:
    from roofbench.roofs.recovery import TOLERANCE, long_side_of, recovered

    surface = recovered(surface)
    rings = [ring for facet in surface.facets for ring in facet.rings]
    edges = np.abs(np.concatenate([np.empty((0, 3)), *(ring - np.roll(ring, 1, axis=0) for ring in rings)]))
    lengths = np.hypot(edges[:, 0], edges[:, 1])
    level = lengths * (edges[:, 2] < _LEVEL * lengths)
    is_off_axis = edges[:, :2].min(axis=1) > TOLERANCE * long_side_of(surface)
    return bool(level @ is_off_axis > MOST_SKEW_EDGES * level.sum())
