"""A primitive's type and pitches as numbers, for the methods that do not draw them."""

import math
from collections.abc import Sequence

from roofbench.roofs.node_images import PITCH_RANGE, Box
from roofbench.roofs.roof import Primitive

KINDS = (("gable", "x"), ("gable", "y"), ("hip", "x"), ("hip", "y"))
ANGLES = 2


def attributes(primitive: Primitive) -> list[float]:
    """The top/bottom and left/right facets' pitches in radians (0 if absent), then the type one-hot."""
    angles = [math.radians(pitch or 0) for pitch in primitive.pitches[::2]]
    return angles + [float(kind == (primitive.shape, primitive.ridge)) for kind in KINDS]


def from_attributes(box: Box, values: Sequence[float]) -> Primitive:
    shape, ridge = KINDS[max(range(len(KINDS)), key=lambda kind: values[ANGLES + kind])]
    across, along = (
        min(max(math.degrees(angle), PITCH_RANGE[0]), PITCH_RANGE[1]) for angle in values[:ANGLES]
    )
    pitch, end_pitch = (across, along) if ridge == "x" else (along, across)
    return Primitive("x" if ridge == "x" else "y", *box, pitch, end_pitch if shape == "hip" else None)
