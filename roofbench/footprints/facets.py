"""The facets that count when two roofs on one footprint are compared."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.footprints.footprint import Floats
from roofbench.roofs.surface import Facet, Surface

MERGE_DEGREES, MERGE_METRES, TOUCH = 5.0, 0.3, 0.02
SMALLEST_AREA, FLAT_DEGREES, STEEPEST_DEGREES = 0.25, 8.0, 70.0
SNAP = 1e-6
"""Metres. Without a grid, GEOS can get the overlay of two nearly coincident edges wholly wrong."""


def plane_of(facet: Facet) -> tuple[float, float, float] | None:
    """The (a, b, c) of height = a x + b y + c. A wall has none."""
    centre = facet.rings[0].sum(axis=0) / len(facet.rings[0])
    spokes = facet.rings[0] - centre
    products = spokes.T @ np.concatenate((spokes[1:], spokes[:1]))
    (_, up, y), (_, _, x), _ = (products - products.T).tolist()
    return (-x / up, y / up, centre[2] + (x * centre[0] - y * centre[1]) / up) if abs(up) > 1e-9 else None


class Facets(NamedTuple):
    plans: NDArray[np.object_]
    planes: Floats
    """Rows (a, b, c) of height = a x + b y + c."""

    @classmethod
    def of(cls, roof: Surface) -> "Facets":
        """All but walls, as they are."""
        facets = [(facet.rings, plane) for facet in roof.facets if (plane := plane_of(facet))]
        plans = [shapely.Polygon(rings[0][:, :2], [hole[:, :2] for hole in rings[1:]]) for rings, _ in facets]
        valid = shapely.make_valid(np.array(plans, object), method="structure", keep_collapsed=False)
        return cls(valid, np.array([plane for _, plane in facets]).reshape(-1, 3))

    def counted(self) -> "Facets":
        """With touching facets of nearly one plane merged, and without the small and the steep."""
        plans, planes = self.plans.copy(), self.planes.copy()
        areas, groups = shapely.area(plans), self._groups()
        for group in np.flatnonzero(np.bincount(groups) > 1):
            members = groups == group
            plans[group] = shapely.union_all(plans[members], grid_size=SNAP)
            planes[group] = planes[members][areas[members].argmax()]
        is_kept = (groups == np.arange(len(groups))) & (shapely.area(plans) >= SMALLEST_AREA)
        is_kept &= np.hypot(planes[:, 0], planes[:, 1]) <= math.tan(math.radians(STEEPEST_DEGREES))
        return Facets(plans[is_kept], planes[is_kept])

    def _groups(self) -> NDArray[np.intp]:
        normals = np.column_stack((self.planes[:, :2], np.ones(len(self.planes))))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        first, second = shapely.STRtree(self.plans).query(self.plans, "dwithin", TOUCH)
        is_alike = (normals[first] * normals[second]).sum(axis=1) > math.cos(math.radians(MERGE_DEGREES))
        groups = np.arange(len(normals))
        for a, b in np.column_stack((first, second))[is_alike & (first < second)]:
            seam = shapely.get_coordinates(self.plans[a].buffer(2 * TOUCH, quad_segs=1) & self.plans[b])
            difference = self.planes[a] - self.planes[b]
            if len(seam) and abs(seam.mean(axis=0) @ difference[:2] + difference[2]) < MERGE_METRES:
                groups[groups == groups[b]] = groups[a]
        return groups
