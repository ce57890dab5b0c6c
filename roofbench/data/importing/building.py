"""What every reader yields: a building's polygons, or the reason why it is left out."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats
from roofbench.data.reference_systems import Frame
from roofbench.errors import RoofbenchError

MAX_FACES = 100_000

BROKEN = "broken"
NOT_READ = "not read"
"""The reason given for a file, not for a building."""
NO_ROOF_SHAPE = "no roof shape (LoD0 or LoD1)"


@dataclass(frozen=True, slots=True, eq=False)
class Building:
    """Its roof's faces: metres from the frame's origin, with x right, y down, then height."""

    id: str
    place: str
    faces: Faces
    frame: Frame
    ground: float | None = None
    scale: float | None = 1.0
    """The metres per unit at which it was read; None if its reference system decided."""
    system: str = ""
    north_first: bool = False


@dataclass(frozen=True, slots=True)
class Rejected:
    """`reason` is one of a few phrases that the summary counts; `detail` is this building's own."""

    id: str
    place: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        name = "" if self.reason == NOT_READ else f"{self.id[:80]!r}: "
        return f"{self.place}: {name}{self.detail or self.reason}"


class NotAModelError(RoofbenchError):
    """A file holds something else, which in a folder or archive is no fault."""


def note(message: str) -> None:
    print(message, file=sys.stderr)


def check_count(faces: int) -> None:
    if faces > MAX_FACES:
        raise BrokenBuildingError(f"it has {faces:,} faces; the limit for one building is {MAX_FACES:,}")


def is_in_degrees(points: Floats) -> bool:
    """Whether two coordinates could be angles, and span far too little beside the height to be lengths."""
    spans = np.ptp(points, axis=0)
    *angles, height = np.argsort(spans)
    largest = np.abs(points[:, angles]).max()
    return bool(largest <= 360 and spans[angles].max() < min(2e-3 * spans[height], 1e-2 * largest))


def degrees_error(place: str) -> RoofbenchError:
    return RoofbenchError(
        f"{place}: the coordinates are degrees of longitude and latitude; "
        "give the model its reference system (srsName or referenceSystem), or reproject it to metres"
    )


def nothing_usable(skipped: Sequence[Rejected]) -> RoofbenchError:
    """The error for input of which not one building could be read."""
    first = next((one for one in skipped if one.reason == NO_ROOF_SHAPE), skipped[0])
    if first.reason == NO_ROOF_SHAPE:
        return RoofbenchError(
            f"{first.place}: the model has no roof shapes, only footprints or flat blocks (LoD0 or LoD1); "
            "use its LoD2 edition"
        )
    others = "; nor could any other building be read" if len(skipped) > 1 else ""
    return RoofbenchError(f"{first}{others}")
