"""The exact RMMD in plain NumPy, every pair worked out: the tests' oracle and the benchmark's baseline."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roofbench.metrics.exact.matching import SQUARE, TIE, UNMATCHED
from roofbench.roofs.polygons import surface_of
from roofbench.roofs.roof import Roof
from roofbench.roofs.symmetry import SYMMETRIES, turned

Model = list[NDArray[np.float64]]


def plain_exact_rmmd(references: Sequence[Roof], samples: Sequence[Roof]) -> float:
    """For up to 64 references. Ties between whole roofs fall to the order of the input."""
    views = [model(turned(reference, symmetry)) for reference in references for symmetry in SYMMETRIES]
    candidates = [model(sample) for sample in samples]
    return one_way([[model_distance(view, candidate) for candidate in candidates] for view in views])


def model(roof: Roof) -> Model:
    facets = [np.concatenate(facet.rings) for facet in surface_of(roof).facets]
    plan = np.concatenate(facets) * (1, 1, 0)
    centre, scale = (plan.min(axis=0) + plan.max(axis=0)) / 2, SQUARE / np.ptp(plan, axis=0).max()
    facets = [np.array(sorted((points - centre) * scale, key=position)) for points in facets]
    return sorted(facets, key=lambda points: position(points.mean(axis=0)))


def position(point: NDArray[np.float64]) -> list[float]:
    return np.rint(point / TIE)[::-1].tolist()


def model_distance(a: Model, b: Model) -> float:
    return both_ways([[both_ways(np.linalg.norm(f[:, None] - g, axis=2)) for g in b] for f in a])


def both_ways(costs: ArrayLike) -> float:
    return (one_way(costs) + one_way(np.transpose(costs))) / 2


def one_way(costs: ArrayLike) -> float:
    left = np.array(costs)
    paid = np.full(len(left), UNMATCHED)
    for _ in range(min(left.shape)):
        row, column = np.unravel_index(np.rint(left / TIE).argmin(), left.shape)
        paid[row] = left[row, column]
        left[row] = left[:, column] = np.inf
    return float(paid.mean())
