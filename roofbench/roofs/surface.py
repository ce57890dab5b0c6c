"""A roof given as planar polygons: what a mesh or a city model holds, and what primitives add up to."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roofbench.roofs.roof import Roof


@dataclass(frozen=True, slots=True, eq=False)
class Facet:
    """A planar polygon. `rings` are (n, 3) arrays of x, y and height, not closed: the outline, then holes."""

    rings: tuple[NDArray[np.float64], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Surface:
    """The facets seen from above, with coplanar neighbours merged and no walls.

    The frame is a roof's: metres, x right, y down, and height above the lowest eaves.
    """

    id: str
    facets: tuple[Facet, ...]
    warp: float = 0.0
    """How far the faces that it was read from lay off these facets: the root mean square, in metres."""


class Recovered(Surface):
    """A surface without its noise, from `recovery.recovered`. Hairline cracks may part its facets."""

    __slots__ = ()


Shape = Roof | Surface
"""Anything that can be scored or drawn."""
