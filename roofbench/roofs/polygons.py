"""A roof's true facets: the polygons of its primitives that are seen from above.

Each plane's facets are the union of its convex faces, less the convex region in which each other primitive
stands higher. Faces and regions are rectangles cut by half-planes.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from roofbench.roofs.roof import COPLANAR_TOLERANCE, Roof
from roofbench.roofs.surface import Facet, Shape, Surface

RESOLUTION = 1e-5
"""Detail finer than this share of a roof's longest primitive or facet is rounding noise: 0.1 mm in 10 m."""

_OVERCUT = 1e-10
"""Hidden regions grow by this share, so that parts which meet in a point or a line come apart."""

Point = Sequence[float]


class _Plane(NamedTuple):
    """height = per_x * x + per_y * y + offset"""

    per_x: float
    per_y: float
    offset: float


class _Block(NamedTuple):
    sides: tuple[float, ...]
    planes: list[_Plane]


def surface_of(shape: Shape) -> Surface:
    """The visible facets, coplanar neighbours merged. Facets that touch in a point only stay apart."""
    if isinstance(shape, Surface):
        return shape
    size = max(max(primitive.width, primitive.length) for primitive in shape.primitives)
    top, _, left, _ = shape.bounds
    blocks = _blocks(shape, left, top)
    facets = []
    for plane in dict.fromkeys(plane for block in blocks for plane in block.planes):
        for part in _visible_parts(plane, blocks, _OVERCUT * size):
            for rings in _cleaned(part, RESOLUTION * size):
                facets.append(Facet(tuple(_lifted(ring, plane, left, top) for ring in rings)))
    return Surface(shape.id, tuple(facets))


def resolution_of(surface: Surface) -> float:
    """The finest detail that counts, in metres."""
    spans = (np.ptp(facet.rings[0][:, :2], axis=0).max() for facet in surface.facets)
    return RESOLUTION * float(max(spans, default=0))


def corners_of(ring: Iterable[Point], tolerance: float) -> list[Point]:
    """The ring without points that are repeated, colinear or a spike's tip in plan; empty for a sliver."""
    corners = list(ring)
    at = kept_in_a_row = 0
    while kept_in_a_row < len(corners) >= 3:
        at %= len(corners)
        before, point, after = corners[at - 1], corners[at], corners[(at + 1) % len(corners)]
        ax, ay, bx, by = before[0] - point[0], before[1] - point[1], after[0] - point[0], after[1] - point[1]
        longest = max(math.hypot(ax, ay), math.hypot(bx, by), math.hypot(ax - bx, ay - by))
        if abs(ax * by - ay * bx) <= tolerance * longest:
            del corners[at]
            kept_in_a_row = 0
        else:
            at += 1
            kept_in_a_row += 1
    return corners if len(corners) >= 3 else []


def _cleaned(part: list[list[Point]], tolerance: float) -> Iterator[list[list[Point]]]:
    """The polygon with true corners only: nothing for a sliver, and several if a hairline neck gives way."""
    outline, *holes = rings = [corners_of(ring, tolerance) for ring in part]
    if not outline:
        return
    holes = [hole for hole in holes if hole]
    if rings == part or (polygon := shapely.Polygon(outline, holes)).is_valid:
        yield [outline, *holes]
        return
    for piece in _rings_by_part(shapely.make_valid(polygon, method="structure", keep_collapsed=False)):
        yield from _cleaned(piece, tolerance)


def _blocks(roof: Roof, left: float, top: float) -> list[_Block]:
    """The primitives, measured from (left, top), with coplanar facets sharing one plane exactly."""
    ys: list[float] = []
    xs: list[float] = []
    pitches: list[float] = []
    blocks = []
    for primitive in roof.primitives:
        sides = (*(_shared(y - top, ys) for y in primitive.y), *(_shared(x - left, xs) for x in primitive.x))
        planes = []
        for side, pitch in enumerate(primitive.pitches):
            if pitch is not None:
                slope = math.tan(math.radians(_shared(pitch, pitches))) * (-1 if side & 1 else 1)
                per_x, per_y = (slope, 0.0) if side & 2 else (0.0, slope)
                planes.append(_Plane(per_x, per_y, -slope * sides[side]))
        if sides[0] < sides[1] and sides[2] < sides[3]:
            blocks.append(_Block(sides, planes))
    return blocks


def _shared(value: float, seen: list[float]) -> float:
    for earlier in seen:
        if abs(earlier - value) <= COPLANAR_TOLERANCE:
            return earlier
    seen.append(value)
    return value


def _visible_parts(plane: _Plane, blocks: list[_Block], overcut: float) -> Iterator[list[list[Point]]]:
    """The rings of each connected part of the plane that no primitive hides."""
    faces = [face for block in blocks if plane in block.planes and (face := _below(plane, block, 0.0))]
    if not faces:
        return
    xs, ys = zip(*(point for face in faces for point in face), strict=True)
    top, bottom, left, right = min(ys), max(ys), min(xs), max(xs)
    hidden = [
        region
        for block in blocks
        if plane not in block.planes
        and (block.sides[0] < bottom and top < block.sides[1])
        and (block.sides[2] < right and left < block.sides[3])
        and (region := _below(plane, block, overcut))
    ]
    if len(faces) == 1 and not hidden:
        yield faces
        return
    polygons = _polygons(faces + hidden)
    visible = polygons[0] if len(faces) == 1 else shapely.union_all(polygons[: len(faces)])
    for region_polygon in polygons[len(faces) :]:
        visible = shapely.difference(visible, region_polygon)
    yield from _rings_by_part(visible)


def _rings_by_part(area: shapely.Geometry) -> Iterator[list[list[Point]]]:
    for part in shapely.get_parts(area) if isinstance(area, shapely.MultiPolygon) else [area]:
        rings = shapely.get_rings(part) if shapely.get_num_interior_rings(part) else [part]
        yield [shapely.get_coordinates(ring)[:-1].tolist() for ring in rings]


def _below(plane: _Plane, block: _Block, margin: float) -> list[Point]:
    """The convex part of the block's rectangle where the plane is under all its others, grown by `margin`."""
    top, bottom, left, right = block.sides
    top, bottom, left, right = top - margin, bottom + margin, left - margin, right + margin
    ring: list[Point] = [(left, top), (right, top), (right, bottom), (left, bottom)]
    for other in block.planes:
        if other != plane and ring:
            per_x, per_y = other.per_x - plane.per_x, other.per_y - plane.per_y
            ring = _cut(ring, per_x, per_y, other.offset - plane.offset + margin * math.hypot(per_x, per_y))
    # Without its rounding noise the ring is strictly convex, and so a valid polygon.
    return corners_of(ring, _OVERCUT / 100 * max(bottom - top, right - left))


def _cut(ring: list[Point], per_x: float, per_y: float, offset: float) -> list[Point]:
    """The part of a convex ring where per_x * x + per_y * y + offset >= 0."""
    kept: list[Point] = []
    last_x, last_y = ring[-1]
    last = per_x * last_x + per_y * last_y + offset
    for x, y in ring:
        value = per_x * x + per_y * y + offset
        if value * last < 0:
            share = last / (last - value)
            kept.append((last_x + share * (x - last_x), last_y + share * (y - last_y)))
        if value >= 0:
            kept.append((x, y))
        last_x, last_y, last = x, y, value
    return kept


def _polygons(rings: list[list[Point]]) -> np.ndarray:
    owners = [index for index, ring in enumerate(rings) for _ in ring]
    return shapely.polygons(shapely.linearrings([point for ring in rings for point in ring], indices=owners))


def _lifted(ring: list[Point], plane: _Plane, left: float, top: float) -> np.ndarray:
    per_x, per_y, offset = plane
    return np.array([(x + left, y + top, max(per_x * x + per_y * y + offset, 0.0)) for x, y in ring])
