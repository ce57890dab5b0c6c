"""Which way each facet of a surface faces, and how steeply."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.data.importing.faces import Faces, Floats, Indices
from roofbench.data.importing.planes import is_sloped, planes_through
from roofbench.roofs.surface import Surface

FACING_DEGREES = 20.0
"""A slope faces a side if, seen from above, it falls in a direction this close to that side's."""

FLAT, OBLIQUE = 4, 5
DOWNHILL = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)], dtype=float)


@dataclass(frozen=True, eq=False)
class Slopes:
    """A surface's facets. `sides` is the side that each faces, or FLAT or OBLIQUE; `pitches` are radians."""

    faces: Faces
    plans: NDArray[np.object_]
    areas: Floats
    planes: Floats
    sides: Indices
    pitches: Floats

    @cached_property
    def eaves_height(self) -> float:
        """The median, by area, of the slopes' lowest points: a porch may be lower."""
        lowest = np.minimum.reduceat(self.faces.points[:, 2], self.faces.starts)
        return float(
            np.quantile(lowest, 0.5, weights=self.areas * (self.sides < FLAT), method="inverted_cdf")
        )

    @cached_property
    def is_drawn(self) -> bool:
        """Square, and with its ridges in the middle, to within rounding: as no traced or surveyed roof is."""
        across, along = np.sort(np.abs(self.planes[:, :2])).T
        large = np.argsort(-self.areas)[:64]
        is_mirror = (self.sides[:, None] == self.sides[large] ^ 1) & (
            np.abs(self.pitches[:, None] - self.pitches[large]) < 5e-4
        )
        square, mirrored = (
            np.average(one, weights=self.areas) for one in (across <= 1e-3 * along, is_mirror.any(axis=1))
        )
        return bool(square > 0.9 and mirrored > 0.6)


def slopes_of(surface: Surface) -> Slopes:
    faces = Faces.of_rings([facet.rings for facet in surface.facets])
    normals, plans = faces.normals, faces.plans()
    steepness = np.hypot(normals[:, 0], normals[:, 1])
    toward = normals[:, :2] @ DOWNHILL.T
    is_square = toward.max(axis=1) >= math.cos(math.radians(FACING_DEGREES)) * steepness
    sides = np.where(is_sloped(normals), np.where(is_square, toward.argmax(axis=1), OBLIQUE), FLAT)
    planes = planes_through(normals, faces.centres)
    return Slopes(faces, plans, shapely.area(plans), planes, sides, np.arctan2(steepness, normals[:, 2]))
