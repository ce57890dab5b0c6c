"""The facets that a mesh means, whatever noise or rounding its vertices have.

Noise folds a facet's triangles, bends its edges, and leaves slivers of wall and floor showing. All of that is
finer than `TOLERANCE`, so it goes, and real detail as fine goes with it.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.roofs.polygons import Point, surface_of
from roofbench.roofs.surface import Facet, Recovered, Shape, Surface

TOLERANCE = 0.006
"""A share of the roof's long side: a step and a half of 8-bit vertices, or 12 cm in 20 m."""

_ROUNDING = 2e-5
"""Likewise: what a file of seven digits loses."""

_MOST_TURN = math.radians(5)
_FLAT = math.sin(math.radians(5))

Floats = NDArray[np.float64]
Plans = NDArray[np.object_]


@functools.lru_cache(maxsize=2**14)  # several metrics ask for each shape
def recovered(shape: Shape) -> Recovered:
    """Whole planar facets with true corners only. It has none if the whole roof is a sliver."""
    if isinstance(shape, Recovered):
        return shape
    surface = surface_of(shape)
    if not surface.facets:
        return Recovered(shape.id, ())
    tolerance = TOLERANCE * long_side_of(surface)
    # From the first vertex, as squares of map coordinates would have no digits left for the roof.
    origin = surface.facets[0].rings[0][0]
    facets = [[ring - origin for ring in facet.rings] for facet in surface.facets]
    plans = plans_of(facets)
    sets = list(_coplanar_sets([rings[0] for rings in facets], plans, tolerance))
    areas = np.array(
        [plans[own[0]] if len(own) == 1 else closed(plans[own], tolerance) for own, _ in sets], object
    )
    turn = _turn_to_axes([plane for _, plane in sets], shapely.area(areas))
    outlines = [
        _lifted(rings, sets[own][1], turn, tolerance)
        for own, rings in _outlines(shapely.transform(areas, lambda points: points @ turn), tolerance)
    ]
    origin = np.append(origin[:2], -min((rings[0][:, 2].min() for rings in outlines), default=0))
    return Recovered(shape.id, tuple(Facet(tuple(ring + origin for ring in rings)) for rings in outlines))


def is_square(surface: Surface) -> bool:
    """Whether every facet is flat or slopes along an axis, as those of primitives do, with no noise."""
    rounding = _ROUNDING * long_side_of(surface)
    for facet in surface.facets:
        points = facet.rings[0] - facet.rings[0].mean(axis=0)
        plan, heights = points[:, :2], points[:, 2:]
        slopes = (plan * heights).sum(axis=0) / np.square(plan).sum(axis=0).clip(1e-300)
        if np.abs(heights - slopes * plan).max(axis=0).min() > rounding:
            return False
    return True


def long_side_of(surface: Surface) -> float:
    outlines = [facet.rings[0][:, :2] for facet in surface.facets]
    return float(np.ptp(np.concatenate(outlines), axis=0).max()) if outlines else 0.0


def plans_of(facets: Sequence[Sequence[Floats]]) -> Plans:
    """Each facet's rings seen from above, as a valid shapely geometry."""
    rings = [ring[:, :2] for facet in facets for ring in facet]
    lines = shapely.linearrings(np.concatenate(rings), indices=_owners(rings))
    plans = shapely.polygons(lines, indices=_owners(facets))
    invalid = ~shapely.is_valid(plans)
    plans[invalid] = shapely.make_valid(plans[invalid], method="structure", keep_collapsed=False)
    return plans


def closed(plans: Plans, tolerance: float) -> shapely.Geometry:
    """Their union, without the cracks between them."""
    return _grown(shapely.union_all(_grown(plans, tolerance / 2)), -tolerance / 2)


def _owners(groups: Sequence) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def _grown(plans: Plans | shapely.Geometry, distance: float) -> Plans | shapely.Geometry:
    with np.errstate(divide="ignore", invalid="ignore"):  # GEOS meets parallel edges, and copes
        return shapely.buffer(plans, distance, join_style="mitre", mitre_limit=20)


def _coplanar_sets(
    outlines: list[Floats], plans: Plans, tolerance: float
) -> Iterator[tuple[list[int], Floats]]:
    """Neighbours that one plane holds, and that plane. Each set grows from its largest facet."""
    areas = shapely.area(plans)
    points = [np.concatenate((outline, np.ones((len(outline), 1))), axis=1) for outline in outlines]
    moments = np.array([own.T @ own / len(own) for own in points]) * areas[:, None, None]
    neighbours: list[list[int]] = [[] for _ in plans]
    pairs = shapely.STRtree(plans).query(plans, predicate="dwithin", distance=tolerance)
    for facet, other in pairs[:, np.argsort(-areas[pairs[1]], kind="stable")].T.tolist():
        neighbours[facet].append(other)
    free = (areas > 1e-6 * tolerance**2).tolist()
    seeds = [seed for seed in np.argsort(-areas, kind="stable").tolist() if free[seed]]
    for seed, plane in zip(seeds, _closest_plane(moments[seeds]), strict=True):
        if not free[seed]:
            continue
        members, total, free[seed] = [seed], moments[seed], False
        for member in members:
            for other in neighbours[member]:
                # A thin seed's plane is a poor guess, so a facet that is nearly in it gets a new fit.
                if free[other] and np.abs(points[other] @ plane).max() < 8 * tolerance:
                    refit = _closest_plane(total + moments[other])
                    if max(np.abs(points[one] @ refit).max() for one in (seed, other)) < tolerance:
                        members.append(other)
                        total, plane, free[other] = total + moments[other], refit, False
        if abs(plane[2]) > 1e-6:
            yield members, plane


def _closest_plane(moments: Floats) -> Floats:
    """From weighted sums of v v' with v = (x, y, height, 1), the p for which p . v is the distance."""
    middle = moments[..., 3, :3] / moments[..., 3, 3:]
    normal = np.linalg.eigh(moments[..., :3, :3] - middle[..., None] * moments[..., 3:, :3])[1][..., 0]
    return np.concatenate((normal, -(normal * middle).sum(axis=-1, keepdims=True)), axis=-1)


def _turn_to_axes(planes: Sequence[Floats], areas: Floats) -> Floats:
    """The small turn that lays the slopes along the axes, which noise hid when the mesh was read."""
    x, y = np.reshape(planes, (-1, 4))[:, :2].T
    off_axis = (np.arctan2(y, x) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    weights = np.square(areas) * np.hypot(x, y) * (np.abs(off_axis) < _MOST_TURN) * (np.hypot(x, y) > _FLAT)
    angle = off_axis @ weights / (weights.sum() or 1)
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _outlines(areas: Plans, tolerance: float) -> Iterator[tuple[int, list[list[Point]]]]:
    """Each part that is more than a sliver: its area's number, and its rings. Thin necks give way."""
    parts, owners = shapely.get_parts(_grown(areas, -tolerance / 2), return_index=True)
    is_whole = (np.bincount(owners)[owners] == 1) & (shapely.get_num_geometries(areas)[owners] == 1)
    is_whole &= ~shapely.is_empty(parts)
    parts[is_whole], parts[~is_whole] = areas[owners[is_whole]], _grown(parts[~is_whole], tolerance / 2)
    polygons, part = shapely.get_parts(parts, return_index=True)
    lines, polygon = shapely.get_rings(polygons, return_index=True)
    points = iter(shapely.get_coordinates(lines).tolist())
    rings = [list(islice(points, size))[:-1] for size in shapely.get_num_coordinates(lines).tolist()]
    for owner, own in groupby(zip(polygon.tolist(), rings, strict=True), key=itemgetter(0)):
        outline, *holes = (_straightened(_corners(ring, tolerance), tolerance) for _, ring in own)
        if outline:
            yield owners[part[owner]], [outline, *filter(None, holes)]


def _corners(ring: list[Point], tolerance: float) -> list[Point]:
    """Drops the point that matters least, again and again, so that where the ring starts plays no part."""

    def bulge(at: int) -> float:
        (ax, ay), (x, y), (bx, by) = ring[at - 1], ring[at], ring[(at + 1) % len(ring)]
        ax, ay, bx, by = ax - x, ay - y, bx - x, by - y
        longest = max(math.hypot(ax, ay), math.hypot(bx, by), math.hypot(ax - bx, ay - by))
        return abs(ax * by - ay * bx) / (longest or 1)

    bulges = [bulge(at) for at in range(len(ring))]
    while len(ring) >= 3 and (least := min(bulges)) < tolerance:
        at = bulges.index(least)
        del ring[at], bulges[at]
        bulges[at - 1], bulges[at % len(ring)] = bulge(at - 1), bulge(at % len(ring))
    return ring if len(ring) >= 3 else []


def _straightened(ring: list[Point], tolerance: float) -> list[Point]:
    """An edge that keeps within the tolerance of an axis is laid along it."""
    points = [list(point) for point in ring]
    for start, end in zip(points, points[1:] + points[:1], strict=True):
        for axis in (0, 1):
            if abs(start[axis] - end[axis]) < min(tolerance, abs(start[1 - axis] - end[1 - axis]) / 8):
                start[axis] = end[axis] = (start[axis] + end[axis]) / 2
    return list(points)


def _lifted(rings: list[list[Point]], plane: Floats, turn: Floats, tolerance: float) -> list[Floats]:
    """A tilt that amounts to less than half the tolerance across the facet is taken out."""
    gradient, offset = (plane[:2] @ turn / -plane[2]).tolist(), float(plane[3] / -plane[2])
    for axis, along in enumerate(zip(*rings[0], strict=True)):
        if abs(gradient[axis]) * (max(along) - min(along)) < tolerance / 2:
            gradient[axis], offset = 0, offset + gradient[axis] * (max(along) + min(along)) / 2
    return [np.array([(x, y, gradient[0] * x + gradient[1] * y + offset) for x, y in ring]) for ring in rings]
