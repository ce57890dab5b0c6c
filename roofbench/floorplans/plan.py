"""A floorplan, its bubble diagram, and the rule that says which rooms are adjacent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROOM_TYPES = (
    "living room",
    "kitchen",
    "bedroom",
    "bathroom",
    "missing",
    "closet",
    "balcony",
    "corridor",
    "dining room",
    "laundry room",
)
"""In the order of LIFULL's codes 1 to 10, where "missing" is a room with no label. Here they count from 0."""

CANVAS = 256
LARGEST_GAP = 0.03 * CANVAS
MAX_ROOMS = 64
GROUPS = {"A": "1-3", "B": "4-6", "C": "7-9", "D": "10-12", "E": "13+"}

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 on the canvas, with y downwards."""


class Diagram(NamedTuple):
    id: str
    types: tuple[int, ...]
    adjacent: NDArray[np.bool_]
    """(rooms, rooms): symmetric, and false on the diagonal."""


@dataclass(frozen=True, slots=True)
class Plan:
    """A true plan or a generated layout. A room that a generator did not draw has None for its box."""

    id: str
    types: tuple[int, ...]
    boxes: tuple[Box | None, ...]

    @classmethod
    def of(cls, diagram: Diagram, boxes: Sequence[Sequence[float]]) -> "Plan":
        """The inverse of `array`."""
        kept = (None if math.isnan(x0) else (x0, y0, x1, y1) for x0, y0, x1, y1 in boxes)
        return cls(diagram.id, diagram.types, tuple(kept))

    @property
    def group(self) -> str:
        return "ABCDE"[min((len(self.types) - 1) // 3, 4)]

    def array(self) -> NDArray[np.float64]:
        """(rooms, 4), with NaN for an undrawn room."""
        return np.array([box or (math.nan,) * 4 for box in self.boxes], dtype=np.float64)

    def diagram(self) -> Diagram:
        adjacent = touching(self.array())
        np.fill_diagonal(adjacent, False)
        return Diagram(self.id, self.types, adjacent)

    def centred(self) -> "Plan":
        left, top, right, bottom = zip(*filter(None, self.boxes), strict=True)
        x, y = (CANVAS - min(left) - max(right)) / 2, (CANVAS - min(top) - max(bottom)) / 2
        moved = (box and (box[0] + x, box[1] + y, box[2] + x, box[3] + y) for box in self.boxes)
        return replace(self, boxes=tuple(moved))


def touching(boxes: Any) -> Any:
    """Which boxes are under `LARGEST_GAP` apart in both x and y. Takes a (rooms, 4) array or tensor.

    Boxes that overlap, or meet at a corner, touch. A box of NaNs touches nothing.
    """
    starts_in_reach = (boxes[:, None, :2] - boxes[None, :, 2:] < LARGEST_GAP).all(-1)
    return starts_in_reach & starts_in_reach.T
