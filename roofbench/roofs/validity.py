"""A valid roof is in one piece, and each of its primitives shows."""

import math

import numpy as np
from numpy.typing import NDArray

from roofbench.roofs.roof import COPLANAR_TOLERANCE, Primitive, Roof

_CUTS = 6
"""Each gap between neighbouring sides and ridges is probed this often, so no strip is too thin to be seen."""


def is_valid(roof: Roof) -> bool:
    return is_connected(roof) and bool(visible_areas(roof).all())


def is_connected(roof: Roof) -> bool:
    """Primitives are joined if they overlap or share a stretch of wall; a shared corner is not enough."""
    reached, apart = list(roof.primitives[:1]), list(roof.primitives[1:])
    for primitive in reached:
        reached += [other for other in apart if _joined(primitive, other)]
        apart = [other for other in apart if not _joined(primitive, other)]
    return bool(reached) and not apart


def overlap(first: tuple[float, float], second: tuple[float, float]) -> float:
    """The length that two spans share, or minus the gap between them."""
    return min(first[1], second[1]) - max(first[0], second[0])


def visible_areas(roof: Roof) -> NDArray[np.float64]:
    """For each primitive, roughly the area in plan over which it is higher than all the others."""
    x, widths = _probes([primitive.x for primitive in roof.primitives])
    y, depths = _probes([primitive.y for primitive in roof.primitives])
    highest = np.zeros((len(y), len(x)))
    owner = np.full(highest.shape, -1)
    for index, primitive in enumerate(roof.primitives):
        rows, columns = slice(*y.searchsorted(primitive.y)), slice(*x.searchsorted(primitive.x))
        top, _, left, _ = primitive.pitches
        height = np.minimum.outer(
            _profile(y[rows], primitive.y, top), _profile(x[columns], primitive.x, left)
        )
        lead = height - highest[rows, columns]
        owner[rows, columns][lead >= -COPLANAR_TOLERANCE] = -1  # a tie shows neither
        owner[rows, columns][lead > COPLANAR_TOLERANCE] = index
        highest[rows, columns] += lead.clip(0)
    areas = np.bincount(owner.ravel() + 1, np.outer(depths, widths).ravel(), len(roof.primitives) + 1)
    return areas[1:].astype(np.float64)


def _joined(first: Primitive, second: Primitive) -> bool:
    least, most = sorted((overlap(first.x, second.x), overlap(first.y, second.y)))
    return least >= -COPLANAR_TOLERANCE and most > COPLANAR_TOLERANCE


def _probes(spans: list[tuple[float, float]]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Rising coordinates along one axis, and the length that each stands for."""
    lines = np.array(sorted({line for low, high in spans for line in (low, (low + high) / 2, high)}))
    steps = np.diff(lines) / _CUTS
    return (lines[:-1, None] + steps[:, None] * (np.arange(_CUTS) + 0.5)).ravel(), steps.repeat(_CUTS)


def _profile(at: NDArray[np.float64], span: tuple[float, float], pitch: float | None) -> NDArray[np.float64]:
    if pitch is None:
        return np.full(len(at), np.inf)
    return math.tan(math.radians(pitch)) * np.minimum(at - span[0], span[1] - at)
