"""A mesh's facets as JSON: each is a list of rings, the outline first, and each ring a list of [x, y, h]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from roofbench.errors import RoofbenchError
from roofbench.roofs.surface import Facet

MAX_COORDINATE = 1e8
MIN_EXTENT = 1e-6
MAX_CORNERS = 12_000
"""So many fit on a line of a roofs file, whatever their digits."""


def facets_to_json(facets: tuple[Facet, ...]) -> list[Any]:
    return [[np.asarray(ring, dtype=float).tolist() for ring in facet.rings] for facet in facets]


def facets_from_json(items: Any) -> tuple[Facet, ...]:
    if not isinstance(items, list) or not items:
        raise RoofbenchError('the mesh has no facets: "facets" must be a list of at least one')
    facets = []
    for number, rings in enumerate(items, start=1):
        try:
            if not isinstance(rings, list) or not rings:
                raise RoofbenchError("expected a list of rings: the outline, then any holes")
            facets.append(Facet(tuple(map(_ring, rings))))
        except RoofbenchError as error:
            raise RoofbenchError(f"facet {number}: {error}") from error
    if (corners := sum(len(ring) for facet in facets for ring in facet.rings)) > MAX_CORNERS:
        raise RoofbenchError(f"the mesh's facets have {corners:,} corners; the limit is {MAX_CORNERS:,}")
    if not any(_area(facet.rings[0]) >= MIN_EXTENT**2 for facet in facets):
        raise RoofbenchError("the mesh covers no area seen from above; a corner is [x, y, height]")
    return tuple(facets)


def _ring(corners: Any) -> NDArray[np.float64]:
    if not isinstance(corners, list) or len(corners) < 3 or not all(map(_is_corner, corners)):
        raise RoofbenchError(
            f"a ring is three or more corners [x, y, height], of finite numbers within {MAX_COORDINATE:,.0f}"
        )
    is_closed = len(corners) > 3 and corners[0] == corners[-1]
    return np.array(corners[:-1] if is_closed else corners, dtype=float)


def _is_corner(corner: Any) -> bool:
    return (
        isinstance(corner, list)
        and len(corner) == 3
        and all(type(value) in (int, float) and abs(value) <= MAX_COORDINATE for value in corner)
    )


def _area(ring: NDArray[np.float64]) -> float:
    x, y = (ring - ring[0]).T[:2]
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1])) / 2
