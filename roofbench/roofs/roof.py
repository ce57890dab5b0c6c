"""A roof: the pointwise maximum of overlapping gable and hip primitives.

Lengths are metres and angles degrees; x runs right and y runs down.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

MAX_PRIMITIVES = 64
Axis = Literal["x", "y"]

TOP, BOTTOM, LEFT, RIGHT = SIDES = range(4)
"""Sides in their fixed order: y low, y high, x low, x high. `side ^ 1` is the opposite one."""

PIXEL = 0.5
CANVAS = 64
CANVAS_SIDE = (CANVAS - 1) * PIXEL
WALL_HEIGHT = 2.0
LONGEST_HIP_RUN = 0.499
"""The share of its primitive's length that a hip end may run before it meets the ridge."""

HEIGHT_TIE = 1e-9
COPLANAR_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class Primitive:
    """A rectangle with a ridge through its middle. It is a hip if it has an `end_pitch`, else a gable."""

    ridge: Axis
    x: tuple[float, float]
    y: tuple[float, float]
    pitch: float
    end_pitch: float | None = None

    @property
    def shape(self) -> Literal["gable", "hip"]:
        return "gable" if self.end_pitch is None else "hip"

    @property
    def sides(self) -> tuple[float, float, float, float]:
        return (*self.y, *self.x)

    @property
    def width(self) -> float:
        """The extent across the ridge."""
        low, high = self.y if self.ridge == "x" else self.x
        return high - low

    @property
    def length(self) -> float:
        """The extent along the ridge."""
        low, high = self.x if self.ridge == "x" else self.y
        return high - low

    @property
    def area(self) -> float:
        return self.width * self.length

    @property
    def ridge_height(self) -> float:
        """Above the eaves."""
        return math.tan(math.radians(self.pitch)) * self.width / 2

    @property
    def raw_pitches(self) -> tuple[float | None, ...]:
        """The stated pitch of the facet on each side; None at a gable's ends."""
        return self._by_side(self.end_pitch)

    @property
    def pitches(self) -> tuple[float | None, ...]:
        """As `raw_pitches`, with hip ends that would not reach the ridge steepened until they do."""
        if self.end_pitch is None:
            return self.raw_pitches
        shallowest = math.degrees(math.atan2(self.ridge_height, LONGEST_HIP_RUN * self.length))
        return self._by_side(max(self.end_pitch, shallowest))

    def _by_side(self, end: float | None) -> tuple[float | None, ...]:
        return (self.pitch, self.pitch, end, end) if self.ridge == "x" else (end, end, self.pitch, self.pitch)


@dataclass(frozen=True, slots=True)
class Placement:
    """Where an imported roof stood. It plays no part in training, scores or digests."""

    position: tuple[float, float, float]
    """The middle of its bounding box, at the eaves: in the reference system, or else metres with Z up."""
    rotation: float = 0.0
    """From east to the roof's x axis, anticlockwise seen from above."""
    eaves_height: float | None = None
    """Above the ground, if the source shows where that is."""
    reference_system: str = ""
    north_first: bool = False
    """Whether the source, and so `position`, lists latitude or northing first."""


@dataclass(frozen=True, slots=True)
class Roof:
    id: str
    primitives: tuple[Primitive, ...]
    placement: Placement | None = field(default=None, compare=False)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The bounding box, in the order of the sides."""
        tops, bottoms, lefts, rights = zip(*(primitive.sides for primitive in self.primitives), strict=True)
        return min(tops), max(bottoms), min(lefts), max(rights)

    @property
    def long_side(self) -> float:
        top, bottom, left, right = self.bounds
        return max(bottom - top, right - left)

    def centred(self, centre: float = CANVAS_SIDE / 2, scale: float = 1.0) -> "Roof":
        """Scaled uniformly, pitches kept, with its bounding box centred on (centre, centre)."""
        top, bottom, left, right = self.bounds

        def move(span: tuple[float, float], middle: float) -> tuple[float, float]:
            return (span[0] - middle) * scale + centre, (span[1] - middle) * scale + centre

        moved = (
            replace(
                primitive, x=move(primitive.x, (left + right) / 2), y=move(primitive.y, (top + bottom) / 2)
            )
            for primitive in self.primitives
        )
        return Roof(self.id, tuple(moved))
