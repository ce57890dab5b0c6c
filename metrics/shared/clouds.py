"""Roofs as point clouds: uniform over the area seen from above, and the same however a facet is divided."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from roofbench.roofs.recovery import recovered
from roofbench.roofs.surface import Shape, Surface
from roofbench.roofs.symmetry import scattered

POINTS = 2048
ROWS = 512
"""Points lie on this many lines across the roof, about a tenth as far apart as the points are."""

Clouds = NDArray[np.float32]
"""(clouds, 3, POINTS)"""


def clouds_of(shapes: Sequence[Shape], seed: int) -> Clouds:
    """Each shape is turned at random, and has points of its own, by the seed and its position."""
    clouds = np.zeros((len(shapes), 3, POINTS), np.float32)
    for position, surface in enumerate(scattered([recovered(shape) for shape in shapes])):
        if surface.facets:
            clouds[position] = cloud_of(surface, np.random.default_rng((seed, position)))
    return clouds


def cloud_of(surface: Surface, rng: np.random.Generator) -> NDArray[np.float64]:
    """(3, POINTS). The longest side of the bounding box is 1; x and y are about its middle, and z from 0."""
    rings = [ring for facet in surface.facets for ring in facet.rings]
    facet = np.repeat(np.arange(len(surface.facets)), [sum(map(len, own.rings)) for own in surface.facets])
    starts, ends = np.concatenate(rings), np.concatenate([np.vstack((ring[1:], ring[:1])) for ring in rings])
    low, high = starts.min(axis=0), starts.max(axis=0)
    origin = np.append((low + high)[:2] / 2, low[2])
    starts, ends = ((points - origin) / (high - low).max() for points in (starts, ends))
    normals = np.add.reduceat(np.cross(starts, ends), np.flatnonzero(np.diff(facet, prepend=-1)))
    area_per_plan = np.linalg.norm(normals, axis=1) / np.abs(normals[:, 2]).clip(1e-12)

    # A line's crossings of one facet's edges, in order, pair up into the stretches that lie in the facet.
    lines = starts[:, 1].max() * (2 * (np.arange(ROWS) + rng.random(ROWS)) / ROWS - 1)
    edge, row = np.nonzero((starts[:, 1:2] < lines) != (ends[:, 1:2] < lines))
    steps = ends[edge] - starts[edge]
    crossings = starts[edge] + steps * ((lines[row] - starts[edge, 1]) / steps[:, 1])[:, None]
    stretches = np.lexsort((crossings[:, 0], facet[edge], row)).reshape(-1, 2)
    left, right = stretches[np.lexsort((crossings[stretches[:, 0], 0], row[stretches[:, 0]]))].T
    areas = (crossings[right, 0] - crossings[left, 0]) * area_per_plan[facet[edge[left]]]

    reached = np.sort(rng.random(POINTS)) * areas.sum()
    at = np.searchsorted(areas.cumsum(), reached).clip(max=len(areas) - 1)
    back = ((areas.cumsum()[at] - reached) / areas[at])[:, None]
    return (back * crossings[left[at]] + (1 - back) * crossings[right[at]]).T
