"""A building's outline seen from above."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from roofbench.roofs.surface import Surface

if TYPE_CHECKING:
    import shapely

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

GAP = 0.3
"""Metres. Surveyed facets leave cracks, which would give their ridges away; twice this is closed."""
DETAIL = 0.15
"""Metres. A corner nearer than this to a straight wall is dropped, or a gable's apex would show."""
SMALLEST_COURTYARD = 4.0


@dataclass(frozen=True, slots=True, eq=False)
class Footprint:
    """`rings` are (n, 2) arrays in metres, not closed: the outline, of positive area, then any courtyards.

    Courtyards run the other way, so the building always lies on the same side of an edge.
    """

    id: str
    rings: tuple[Floats, ...]

    @classmethod
    def of(cls, name: str, polygon: "shapely.Polygon") -> "Footprint":
        import shapely

        rings = shapely.get_rings(shapely.orient_polygons(polygon))
        return cls(name, tuple(shapely.get_coordinates(ring)[:-1] for ring in rings))

    def polygon(self) -> "shapely.Polygon":
        import shapely

        return shapely.Polygon(self.rings[0], self.rings[1:])

    def shaken(self, metres: float, random: np.random.Generator) -> "Footprint":
        """With normal noise on each coordinate. A draw that makes the outline cross itself is repeated."""
        for _ in range(20):
            rings = tuple(ring + random.normal(0, metres, ring.shape) for ring in self.rings)
            if (polygon := Footprint(self.id, rings).polygon()).is_valid:
                return Footprint.of(self.id, polygon)
        return self


def joined(rings: tuple[Floats, ...]) -> tuple[Floats, Indices]:
    """All the rings' points, and where each ring starts, with the total last: the form that kernels take."""
    if len(rings) == 1:
        return rings[0], np.array((0, len(rings[0])))
    return np.concatenate(rings), np.cumsum([0, *map(len, rings)])


def footprint_of(roof: Surface) -> Footprint:
    """The roof's outline, with nothing of its inside. Of a roof in several pieces, the largest."""
    import shapely

    plans = [shapely.Polygon(outline[:, :2], [hole[:, :2] for hole in holes]) for outline, *holes in
             (facet.rings for facet in roof.facets)]  # fmt: skip
    # Closing cracks of rounding first keeps the mitres of sharp facets out of the outline.
    whole = shapely.union_all(shapely.make_valid(plans), grid_size=1e-3)
    closed = whole.buffer(GAP, join_style="mitre").buffer(-GAP, join_style="mitre")
    piece = max(shapely.get_parts(closed if closed.area > 0.99 * whole.area else whole), key=shapely.area)
    holes = [ring for ring in piece.interiors if shapely.Polygon(ring).area >= SMALLEST_COURTYARD]
    # Normalising starts each ring at its least corner, so that the start says nothing of the facets.
    outline = shapely.Polygon(piece.exterior, holes).normalize().simplify(DETAIL)
    return Footprint.of(roof.id, outline)
