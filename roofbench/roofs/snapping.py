"""Snapping: align the sides, pitches and ridge heights of raw primitives, from the largest down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from roofbench.roofs.relations import BITS, pairs, parallel
from roofbench.roofs.roof import PIXEL, SIDES, WALL_HEIGHT, Primitive

SIDE_REACH = 1.1 * PIXEL
RIDGE_REACH = 4 * PIXEL
HEIGHT_REACH = 0.07


@dataclass
class _Draft:
    """A primitive being snapped. Axis 0 has the top and bottom sides, axis 1 the left and right."""

    raw: Primitive
    sides: list[float]
    pitches: list[float | None]
    height: float

    @classmethod
    def of(cls, raw: Primitive) -> "_Draft":
        return cls(raw, list(raw.sides), list(raw.raw_pitches[::2]), WALL_HEIGHT + raw.ridge_height)

    @property
    def eaves_axis(self) -> int:
        return 0 if self.raw.ridge == "x" else 1

    @property
    def pitch(self) -> float:
        return self.pitches[self.eaves_axis] or self.raw.pitch

    def ridge_line(self, sides: Sequence[float]) -> float:
        return (sides[2 * self.eaves_axis] + sides[2 * self.eaves_axis + 1]) / 2

    def finished(self) -> Primitive:
        top, bottom, left, right = self.sides
        return Primitive(
            self.raw.ridge, (left, right), (top, bottom), self.pitch, self.pitches[1 - self.eaves_axis]
        )


def snap(primitives: Sequence[Primitive], bits: ArrayLike | None = None) -> tuple[Primitive, ...]:
    """The clean primitives, in their given order, less any that were left with no extent.

    `bits` has shape (pairs, 6); without it only nearness counts.
    """
    count = len(primitives)
    related = np.zeros((count, count, BITS), dtype=bool)
    if bits is not None:
        for (i, j), row in zip(pairs(count), np.reshape(bits, (-1, BITS)), strict=True):
            related[i, j] = related[j, i] = row
    colinear_bits = related[:, :, :4].sum(axis=(1, 2))
    order = sorted(range(count), key=lambda i: (primitives[i].area, colinear_bits[i], i), reverse=True)

    drafts = [_Draft.of(primitive) for primitive in primitives]
    for rank, i in enumerate(order):
        fixed = [
            any(_snap_side(drafts[i], drafts[j], side, related[i, j].tolist()) for j in order[:rank])
            for side in SIDES
        ]
        _restore_width(drafts[i], fixed)
    finished = (draft.finished() for draft in drafts)
    return tuple(primitive for primitive in finished if primitive.width > 0 and primitive.length > 0)


def _snap_side(draft: _Draft, earlier: _Draft, side: int, bits: list[bool]) -> bool:
    """Pull one side towards an earlier primitive, and say whether that fixed it."""
    axis = side // 2
    ends_at_ridge = earlier.eaves_axis == axis != draft.eaves_axis
    if bits[side] or abs(draft.sides[side] - earlier.sides[side]) < SIDE_REACH:
        draft.sides[side] = earlier.sides[side]
    elif ends_at_ridge and abs(earlier.ridge_line(earlier.raw.sides) - draft.sides[side]) < RIDGE_REACH:
        draft.sides[side] = earlier.ridge_line(earlier.sides)
    else:
        return False

    if abs(draft.height - earlier.height) / draft.height < HEIGHT_REACH:
        draft.height = earlier.height
    own, other = draft.pitches[axis], earlier.pitches[axis]
    aligned = abs(draft.sides[side] - earlier.sides[side]) < SIDE_REACH
    if own and other and aligned and (bits[4 + axis] or parallel(own, other)):
        draft.pitches[axis] = other
    return True


def _restore_width(draft: _Draft, fixed: list[bool]) -> None:
    """Move a free eave so that the pitch and the ridge height both hold."""
    low, high = 2 * draft.eaves_axis, 2 * draft.eaves_axis + 1
    width = 2 * (draft.height - WALL_HEIGHT) / math.tan(math.radians(draft.pitch))
    if not fixed[low]:
        draft.sides[low] = draft.sides[high] - width
    elif not fixed[high]:
        draft.sides[high] = draft.sides[low] + width
