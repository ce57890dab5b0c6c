"""What every reader yields: a building's polygons, or the reason why it is left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roofbench.data.importing.faces import Faces, Floats
from roofbench.errors import RoofbenchError

MAX_FACES = 100_000

BROKEN = "broken"
NO_ROOF_SHAPE = "no roof shape (LoD0 or LoD1)"


@dataclass(frozen=True, slots=True, eq=False)
class Building:
    """Faces in a roof's frame: metres, x right, y down, then height."""

    id: str
    place: str
    faces: Faces


@dataclass(frozen=True, slots=True)
class Rejected:
    """`reason` is one of a few phrases that the summary counts; `detail` is this building's own."""

    id: str
    place: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.place}: {self.id[:80]!r}: {self.detail or self.reason}"


def from_z_up(faces: Faces, scale: float) -> Faces:
    """A map's y runs north and a roof's runs down the page, so that both look alike from above."""
    return faces.moved(faces.points * (scale, -scale, scale))


def is_in_degrees(points: Floats) -> bool:
    """Whether two coordinates could be angles, and span far too little beside the height to be lengths."""
    spans = np.ptp(points, axis=0)
    *angles, height = np.argsort(spans)
    largest = np.abs(points[:, angles]).max()
    return bool(largest <= 360 and spans[angles].max() < min(2e-3 * spans[height], 1e-2 * largest))


def degrees_error(place: str) -> RoofbenchError:
    return RoofbenchError(
        f"{place}: the coordinates are degrees of longitude and latitude; "
        "reproject the model to a system in metres, such as its UTM zone"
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
