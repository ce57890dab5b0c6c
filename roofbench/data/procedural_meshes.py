"""Synthetic roofs for the footprint task: procedural houses, some plain, askew or with annexes."""

import random

import numpy as np
import shapely

from roofbench.data import procedural
from roofbench.footprints.footprint import footprint_of
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Roof
from roofbench.roofs.surface import Facet, Surface

SIZE = 1300
_PLAIN_SHARE, _ANNEX_SHARE, _SKEW_SHARE = 0.1, 0.35, 0.25


def procedural_meshes(size: int = SIZE) -> list[Surface]:
    rng, meshes = random.Random("footprints"), []
    for roof in procedural.draw_roofs(size, 0, stream="footprint"):
        mesh = surface_of(Roof(roof.id, roof.primitives[:1]) if rng.random() < _PLAIN_SHARE else roof)
        facets = [facet.rings for facet in mesh.facets]
        if rng.random() < _ANNEX_SHARE and (annex := _annex(mesh, rng)) is not None:
            step = 0.5 * (rng.random() < 0.5)
            facets = [*(tuple(ring + (0, 0, step) for ring in rings) for rings in facets), (annex,)]  # noqa: RUF005
        shear = np.eye(3)
        shear[1, 0] = (0.7 * rng.random() - 0.35) * (rng.random() < _SKEW_SHARE)
        meshes.append(
            Surface(
                roof.id, tuple(Facet(tuple((ring @ shear).round(5) for ring in rings)) for rings in facets)
            )
        )
    return meshes


def _annex(mesh: Surface, rng: random.Random) -> np.ndarray | None:
    """A flat porch or garage against a long wall, if there is room for it."""
    footprint = footprint_of(mesh)
    ring = footprint.rings[0]
    walls = [
        (a, b) for a, b in zip(ring, np.roll(ring, -1, axis=0), strict=True) if np.hypot(*(b - a)) > 6.01
    ]
    if not walls:
        return None
    start, end = walls[int(rng.random() * len(walls))]
    length = np.hypot(*(end - start))
    along = (end - start) / length
    width, depth = 2.5 + rng.random() * min(length - 4.5, 4), 1.2 + 1.8 * rng.random()
    first = start + along * (0 if rng.random() < 0.3 else 1 + rng.random() * (length - width - 2))
    out = np.array([along[1], -along[0]])
    corners = first + np.array([[0, 0], [0, depth], [width, depth], [width, 0]]) @ [along, out]
    clearing = first + np.array([[-1, 0.1], [-1, depth + 1], [width + 1, depth + 1], [width + 1, 0.1]]) @ [
        along,
        out,
    ]
    return (
        None
        if shapely.Polygon(clearing).intersects(footprint.polygon())
        else np.pad(corners, ((0, 0), (0, 1)))
    )
