"""The distances behind the exact RMMD: shapes as sets of corners, and the matching of two sets of shapes."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roofbench.metrics.exact.matching import (
    SQUARE,
    TIE,
    UNMATCHED,
    Floats,
    Indices,
    Models,
    cheapest_free,
    lower_bounds,
    match_models,
)
from roofbench.metrics.shared.threads import in_threads
from roofbench.roofs.polygons import corners_of, resolution_of, surface_of
from roofbench.roofs.surface import Shape, Surface
from roofbench.roofs.symmetry import SYMMETRIES, turned

BLOCK = 64
"""References compete for samples in blocks of this many: the paper's 512 against 1,000."""


class ExactRmmd(NamedTuple):
    value: float
    per_reference: Floats
    """The mean over each reference's 8 symmetries."""


class _Model(NamedTuple):
    """A shape's corners in the 16 m square. Facets and points are sorted by position, which settles ties."""

    key: bytes
    """Equal for equal geometry."""
    facets: Indices
    """Each facet's index in the shape's surface."""
    sizes: Indices
    points: Floats


def exact_rmmd(references: Sequence[Shape], samples: Sequence[Shape]) -> ExactRmmd:
    """D_S: every symmetry of every reference takes a sample of its own, cheapest pairs first."""
    candidates = _packed(sorted(map(_model, samples), key=_by_geometry))
    views = [
        sorted((_model(turned(surface, symmetry)) for symmetry in SYMMETRIES), key=_by_geometry)
        for surface in map(surface_of, references)
    ]
    # By a number that rounding hardly moves, so that a mesh falls in the same block as its roof.
    by_geometry = np.argsort([np.square(own[0].points).sum() for own in views], kind="stable")
    shuffled = np.random.default_rng(0).permutation(by_geometry)
    costs = np.empty(len(views))
    for start in range(0, len(views), BLOCK):
        # A short last block is filled up with references scored already, or its own would have less rivalry.
        block = np.roll(shuffled, -start)[:BLOCK]
        matched = _match_sets(_packed([view for reference in block for view in views[reference]]), candidates)
        own = shuffled[start : start + BLOCK]
        costs[own] = matched.reshape(len(block), -1).mean(axis=1)[: len(own)]
    return ExactRmmd(float(costs.mean()), costs)


def exact_distance(a: Shape, b: Shape) -> float:
    """The mean of D_M(a, b) and D_M(b, a), with neither shape turned."""
    return match_models(_packed([_model(a)]), 0, _packed([_model(b)]), 0)[0]


def matched_facets(a: Shape, b: Shape) -> list[tuple[int, int]]:
    """The pairs behind `exact_distance`, as indices into each shape's `surface_of(shape).facets`."""
    one, other = _model(a), _model(b)
    partners = match_models(_packed([one]), 0, _packed([other]), 0)[1]
    pairs = zip(
        one.facets[partners >= 0].tolist(), other.facets[partners[partners >= 0]].tolist(), strict=True
    )
    return sorted(pairs)


def _match_sets(views: Models, samples: Models) -> Floats:
    """Each view's cost. A distance is worked out only where its lower bound leaves it a chance."""
    taken = np.zeros(len(samples.first_facet) - 1, bool)
    known = np.full((len(views.first_facet) - 1, len(taken)), -1.0)
    bounds, orders = np.empty_like(known), np.empty_like(known, np.int64)

    def choice(view: int) -> tuple[float, int, int]:
        rank, sample = cheapest_free(views, view, samples, bounds[view], orders[view], known[view], taken)
        return rank, view, sample

    def first_choice(view: int) -> tuple[float, int, int]:
        bounds[view] = lower_bounds(views, view, samples)
        orders[view] = np.argsort(bounds[view])
        return choice(view)

    costs = np.full(len(known), UNMATCHED)
    choices = sorted(in_threads(first_choice, range(len(known))))
    for _ in range(min(known.shape)):
        while taken[choices[0][2]]:
            heapq.heapreplace(choices, choice(choices[0][1]))
        _, view, sample = heapq.heappop(choices)
        taken[sample], costs[view] = True, known[view, sample]
    return costs


def _by_geometry(model: _Model) -> bytes:
    return model.key


def _model(shape: Shape) -> _Model:
    surface = surface_of(shape)
    rings = _true_corners(surface) if type(shape) is Surface else [facet.rings for facet in surface.facets]
    kept = np.array([index for index, own in enumerate(rings) if own], np.int64)
    if not len(kept):
        return _Model(b"", kept, kept, np.empty((0, 3)))
    sizes = np.array([sum(map(len, own)) for own in rings if own])
    points = np.concatenate([ring for own in rings for ring in own])
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    points = (points - (*(low + high) / 2, 0)) * (SQUARE / (high - low).max())
    means = np.add.reduceat(points, np.cumsum(sizes) - sizes) / sizes[:, None]
    facets = np.lexsort(np.rint(means / TIE).T)
    rounded = np.rint(points / TIE).astype(np.int64)
    order = np.lexsort((*rounded.T, np.repeat(np.argsort(facets), sizes)))
    return _Model(rounded[order].tobytes(), kept[facets], sizes[facets], points[order])


def _true_corners(surface: Surface) -> list[tuple[Floats, ...]]:
    """A mesh's facets may have points along their edges, which are no corners."""
    tolerance = resolution_of(surface)
    cleaned = ([corners_of(ring.tolist(), tolerance) for ring in facet.rings] for facet in surface.facets)
    return [tuple(np.array(ring) for ring in rings if ring and rings[0]) for rings in cleaned]


def _packed(models: Sequence[_Model]) -> Models:
    sizes = np.concatenate([np.empty(0, np.int64), *(model.sizes for model in models)])
    points = np.concatenate([np.empty((0, 3)), *(model.points for model in models)])
    first_facet = np.cumsum([0, *(len(model.sizes) for model in models)])
    first_point = np.concatenate([[0], np.cumsum(sizes)])
    means = np.add.reduceat(points, first_point[:-1]) / sizes[:, None]
    offsets = np.linalg.norm(points - np.repeat(means, sizes, axis=0), axis=1)
    balls = np.column_stack([means, np.maximum.reduceat(offsets, first_point[:-1]), sizes])
    return Models(first_facet, first_point, points, balls)
