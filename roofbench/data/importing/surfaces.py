"""A building's roof as it is seen from above: whole facets, turned to the roof's own axes."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.data.importing.building import (
    BROKEN,
    MAX_FACES,
    BrokenBuildingError,
    Building,
    Faces,
    Floats,
    Indices,
    Rejected,
)
from roofbench.data.importing.planes import heights_on, is_sloped, is_wall, planes_through
from roofbench.roofs.roof import CANVAS, PIXEL
from roofbench.roofs.surface import Facet, Surface

ROUNDING = 2e-3
"""Metres. City models are stored to the millimetre."""

_FOLD = math.cos(math.radians(2))
_ALIGNED = math.radians(0.05)

Plans = NDArray[np.object_]


def roof_surface(building: Building) -> Surface | Rejected:
    try:
        return Surface(building.id, _roof_facets(building.faces))
    except (BrokenBuildingError, shapely.errors.GEOSException) as error:
        return Rejected(building.id, building.place, BROKEN, str(error))


def _roof_facets(faces: Faces) -> tuple[Facet, ...]:
    faces = _roof_faces(faces)
    faces = _turned(faces, _own_angle(faces))
    plans, planes = _facets(faces)
    polygons, facet = shapely.get_parts(_visible(plans, planes), return_index=True)
    polygons = shapely.simplify(polygons, ROUNDING)
    outlines = [
        _lifted(polygon, plane)
        for polygon, plane, is_real in zip(polygons, planes[facet], _is_real(polygons), strict=True)
        if is_real
    ]
    if not outlines:
        raise BrokenBuildingError("its roof covers no area; are the units metres?")
    points = np.concatenate([rings[0] for rings in outlines])
    low, high = points.min(axis=0), points.max(axis=0)
    origin = np.append((low + high)[:2] / 2 - (CANVAS - 1) * PIXEL / 2, low[2])
    return tuple(Facet(tuple(ring - origin for ring in rings)) for rings in outlines)


def _roof_faces(faces: Faces) -> Faces:
    if len(faces) > MAX_FACES:
        raise BrokenBuildingError(f"it has {len(faces):,} faces; the limit for one building is {MAX_FACES:,}")
    faces = faces.moved(faces.points - faces.points[0])
    kept = ~is_wall(faces.normals())
    if not kept.any():
        raise BrokenBuildingError("it has only walls, or faces of no area")
    heights = faces.points[:, 2]
    above_ground = kept & (np.maximum.reduceat(heights, faces.starts) > heights.min() + ROUNDING)
    # The lowest level is the floor or the terrain, unless there are no walls to lift the roof above it.
    is_lifted = (
        above_ground.any() and heights[above_ground[faces.face_of_point]].min() > heights.min() + ROUNDING
    )
    return faces.only(above_ground if is_lifted else kept)


def _own_angle(faces: Faces) -> float:
    """The least turn, in radians, that lays slopes along the axes; refined by edges if the slopes are noisy."""
    normals, edges = faces.normals(), (faces.following - faces.points)[:, :2]
    downhill = normals[is_sloped(normals), :2]
    lines = downhill if len(downhill) else edges
    angles, weights = np.arctan2(lines[:, 1], lines[:, 0]), np.hypot(*lines.T)
    if weights[np.abs(_off_axis(angles)) < _ALIGNED].sum() > 0.5 * weights.sum():
        return 0.0
    trials = np.radians(np.arange(-45, 45))
    support = np.maximum(0, math.radians(10) - np.abs(_off_axis(angles - trials[:, None]))) @ weights
    angle = _mean_near(angles, weights, trials[support.argmax()], math.radians(10))
    if weights[np.abs(_off_axis(angles - angle)) < _ALIGNED].sum() < 0.9 * weights.sum():
        angle = _mean_near(
            np.arctan2(edges[:, 1], edges[:, 0]), (edges**2).sum(axis=1), angle, math.radians(5)
        )
    return angle


def _off_axis(angles: Floats) -> Floats:
    return (angles + math.pi / 4) % (math.pi / 2) - math.pi / 4


def _mean_near(angles: Floats, weights: Floats, guess: float, window: float) -> float:
    offsets = _off_axis(angles - guess)
    weights = weights * (np.abs(offsets) < window)
    return float(guess + offsets @ weights / max(weights.sum(), 1e-300))


def _turned(faces: Faces, angle: float) -> Faces:
    cos, sin = math.cos(angle), math.sin(angle)
    return faces.moved(faces.points @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))


def _facets(faces: Faces) -> tuple[Plans, Floats]:
    """The plan and the plane of each set of touching, coplanar faces."""
    plans, normals, centres = faces.plans(), faces.normals(), faces.centres()
    areas = np.linalg.norm(normals, axis=1, keepdims=True)
    group = _coplanar_groups(faces, plans, normals / areas, centres, np.argsort(-areas[:, 0], kind="stable"))
    sums = np.zeros((group.max() + 1, 7))
    np.add.at(sums, group, np.hstack((normals, centres * areas, areas)))
    sets = np.split(plans[np.argsort(group, kind="stable")], np.cumsum(np.bincount(group))[:-1])
    merged = [one[0] if len(one) == 1 else _without_cracks(shapely.union_all(one)) for one in sets]
    return np.array(merged), planes_through(sums[:, :3], sums[:, 3:6] / sums[:, 6:])


def _coplanar_groups(faces: Faces, plans: Plans, normals: Floats, centres: Floats, order: Indices) -> Indices:
    """Grows each group from its largest face, so that a curved roof is not chained into one plane."""
    neighbours: list[list[int]] = [[] for _ in plans]
    for face, other in shapely.STRtree(plans).query(plans, predicate="dwithin", distance=ROUNDING).T.tolist():
        neighbours[face].append(other)
    corners = [set(map(tuple, points.tolist())) for points in np.split(faces.points, faces.starts[1:])]
    units, offsets = normals.tolist(), (normals * centres).sum(axis=1).tolist()
    group, count = [-1] * len(plans), 0
    for seed in order.tolist():
        if group[seed] >= 0:
            continue
        (a, b, c), offset, frontier = units[seed], offsets[seed], [seed]
        group[seed] = count
        for face in frontier:
            for other in neighbours[face]:
                if group[other] >= 0:
                    continue
                x, y, z = units[other]
                # A traced or surveyed facet is not quite planar, so its triangles fold a little.
                is_fold = a * x + b * y + c * z > _FOLD and len(corners[face] & corners[other]) >= 2
                if is_fold or all(
                    abs(a * x + b * y + c * z - offset) < ROUNDING for x, y, z in corners[other]
                ):
                    group[other] = count
                    frontier.append(other)
        count += 1
    return np.array(group)


def _visible(plans: Plans, planes: Floats) -> Plans:
    """Each plan, less the parts of it where another facet is higher."""
    first, second = shapely.STRtree(plans).query(plans)
    first, second = first[first < second], second[first < second]
    overlaps, pair = shapely.get_parts(shapely.intersection(plans[first], plans[second]), return_index=True)
    covers: dict[int, list[shapely.Geometry]] = {}
    is_real = _is_real(overlaps)
    for overlap, a, b in zip(overlaps[is_real], first[pair[is_real]], second[pair[is_real]], strict=True):
        b_higher = _where_positive(overlap, planes[b] - planes[a])
        covers.setdefault(a, []).append(b_higher)
        covers.setdefault(b, []).append(overlap.difference(b_higher))
    plans = plans.copy()
    for facet, covered in covers.items():
        plans[facet] = _grown(_grown(plans[facet].difference(shapely.union_all(covered)), -1), 1)
    return plans


def _where_positive(polygon: shapely.Polygon, plane: Floats) -> shapely.Geometry:
    points = shapely.get_coordinates(polygon)
    heights = heights_on(plane, points)
    if heights.max() < ROUNDING:
        return shapely.Polygon()
    if heights.min() > -ROUNDING:
        return polygon
    uphill = plane[:2] / (plane[:2] @ plane[:2]) ** 0.5
    start = points[0] - uphill * heights[0] / (uphill @ plane[:2])
    up, along = polygon.length * uphill, polygon.length * np.array([-uphill[1], uphill[0]])
    half_plane = shapely.Polygon([start - along, start + along, start + along + up, start - along + up])
    return _grown(polygon.intersection(half_plane), 0)


def _grown(plan: shapely.Geometry, steps: int) -> shapely.Geometry:
    """Shrinking and growing again removes spikes; the reverse closes cracks. Corners stay sharp."""
    return shapely.buffer(plan, steps * ROUNDING / 4, join_style="mitre", mitre_limit=1000)


def _without_cracks(plan: shapely.Geometry) -> shapely.Geometry:
    if plan.geom_type == "Polygon" and not plan.interiors:
        return plan
    return _grown(_grown(_grown(plan, 1), -2), 1)


def _is_real(plans: Plans) -> NDArray[np.bool_]:
    """Not a line, nor a sliver left by rounding."""
    return shapely.area(plans) > ROUNDING / 2 * shapely.length(plans)


def _lifted(polygon: shapely.Polygon, plane: Floats) -> list[Floats]:
    outline, *holes = shapely.get_rings(polygon)
    rings = [outline, *(hole for hole in holes if _is_real(shapely.polygons(hole)))]
    return [
        np.column_stack((xy, heights_on(plane, xy)))
        for xy in (shapely.get_coordinates(ring)[:-1] for ring in rings)
    ]
