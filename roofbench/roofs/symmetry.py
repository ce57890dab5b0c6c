"""The 8 symmetries of the square: mirror x if k & 1, then mirror y if k & 2, then swap the axes if k & 4.

Each keeps the middle of the canvas in place.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from roofbench.roofs.roof import CANVAS_SIDE, Primitive, Roof
from roofbench.roofs.surface import Facet, Surface

SYMMETRIES = range(8)
_POSE_SEED = (0, 8)  # no method draws from this stream, so none of their own turns is undone


def turned[AnyShape: Roof | Surface](shape: AnyShape, symmetry: int) -> AnyShape:
    if isinstance(shape, Roof):
        return replace(
            shape,
            placement=None,
            primitives=tuple(_turned_primitive(one, symmetry) for one in shape.primitives),
        )
    linear, shift = _MOTIONS[symmetry]
    facets = (Facet(tuple(ring @ linear + shift for ring in facet.rings)) for facet in shape.facets)
    return replace(shape, facets=tuple(facets))


def scattered[AnyShape: Roof | Surface](shapes: Sequence[AnyShape]) -> list[AnyShape]:
    """Each shape under a random symmetry, fixed by its position, so that a usual pose does not count."""
    draws = np.random.default_rng(_POSE_SEED).random(len(shapes))
    return [turned(shape, int(draw * len(SYMMETRIES))) for shape, draw in zip(shapes, draws, strict=True)]


def turned_back[AnyShape: Roof | Surface](shape: AnyShape, symmetry: int) -> AnyShape:
    """Undo a symmetry. Those that swap the axes and mirror one are quarter turns, and undo each other."""
    return turned(shape, {5: 6, 6: 5}.get(symmetry, symmetry))


def _turned_primitive(primitive: Primitive, symmetry: int) -> Primitive:
    x, y, ridge = primitive.x, primitive.y, primitive.ridge
    if symmetry & 1:
        x = (CANVAS_SIDE - x[1], CANVAS_SIDE - x[0])
    if symmetry & 2:
        y = (CANVAS_SIDE - y[1], CANVAS_SIDE - y[0])
    if symmetry & 4:
        x, y, ridge = y, x, "y" if ridge == "x" else "x"
    return Primitive(ridge, x, y, primitive.pitch, primitive.end_pitch)


def _motion(symmetry: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The matrix and the shift that turn rows of x, y and height."""
    mirrored = np.array([symmetry & 1, symmetry >> 1 & 1, 0.0])
    axes = [1, 0, 2] if symmetry & 4 else [0, 1, 2]
    return np.diag(1 - 2 * mirrored)[:, axes], (CANVAS_SIDE * mirrored)[axes]


_MOTIONS = [_motion(symmetry) for symmetry in SYMMETRIES]


def upright(roof: Roof) -> Roof:
    """One pose of the 8: the largest primitive first, its ridge along x, the others below and right."""

    def uprightness(pose: Roof) -> tuple[bool, float]:
        sums = [sum(primitive.sides) for primitive in pose.primitives]
        return pose.primitives[0].ridge == "x", sum(sums) - len(sums) * sums[0]

    roof = Roof(roof.id, tuple(sorted(roof.primitives, key=lambda primitive: -primitive.area)))
    return max((turned(roof, symmetry) for symmetry in SYMMETRIES), key=uprightness)
