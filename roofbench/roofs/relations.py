"""A pair of primitives' six bits: colinear top, bottom, left, right; parallel top/bottom, left/right."""

import math

import numpy as np
from numpy.typing import NDArray

from roofbench.roofs.roof import LEFT, PIXEL, TOP, Primitive, Roof

BITS = 6
COLINEAR_WITHIN = PIXEL
PARALLEL_COSINE = 0.94


def pairs(count: int) -> list[tuple[int, int]]:
    """In the fixed order (1, 0), (2, 0), (2, 1), (3, 0)..."""
    return [(later, earlier) for later in range(count) for earlier in range(later)]


def parallel(pitch: float | None, other: float | None) -> bool:
    """Whether two facets on the same side both exist and have nearly the same normal."""
    return pitch is not None and other is not None and math.cos(math.radians(pitch - other)) > PARALLEL_COSINE


def relation_bits(roof: Roof) -> NDArray[np.bool_]:
    """Shape (pairs, 6)."""
    rows = [_bits(roof.primitives[i], roof.primitives[j]) for i, j in pairs(len(roof.primitives))]
    return np.array(rows, dtype=bool).reshape(-1, BITS)


def bit_order(symmetry: int) -> list[int]:
    """`bits[:, bit_order(k)]` are the bits of the roof under symmetry k."""
    rows = [1, 0] if symmetry & 2 else [0, 1]
    columns = [3, 2] if symmetry & 1 else [2, 3]
    return [*columns, *rows, 5, 4] if symmetry & 4 else [*rows, *columns, 4, 5]


def _bits(one: Primitive, other: Primitive) -> list[bool]:
    colinear = [abs(a - b) < COLINEAR_WITHIN for a, b in zip(one.sides, other.sides, strict=True)]
    return colinear + [parallel(one.raw_pitches[side], other.raw_pitches[side]) for side in (TOP, LEFT)]
