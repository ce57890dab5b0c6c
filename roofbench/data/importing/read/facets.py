"""From loose faces to the facets seen from above: coplanar faces merged, hidden parts cut away."""

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.data.importing.faces import Faces, Floats, Indices
from roofbench.data.importing.planes import FOLD, ROUNDING, heights_on, merged_planes
from roofbench.roofs.polygons import corners_of

_SHORTEST_SEAM = 0.05
_FEW = 32

Plans = NDArray[np.object_]


def visible_facets(faces: Faces) -> tuple[list[list[Floats]], float]:
    """The rings of each facet, and the warp. None of the faces may be a wall."""
    plans, planes, warp = _merged(faces)
    polygons, facet = shapely.get_parts(_visible(plans, planes), return_index=True)
    is_real = _is_real(polygons)
    return _lifted(polygons[is_real], planes[facet[is_real]]), warp


def _merged(faces: Faces) -> tuple[Plans, Floats, float]:
    """The plan and the plane of each set of touching, coplanar faces."""
    plans, normals, centres = faces.plans(), faces.normals, faces.centres
    areas = np.linalg.norm(normals, axis=1, keepdims=True)
    units, order = normals / areas, np.argsort(-areas[:, 0], kind="stable")
    if len(faces) <= _FEW and not _any_coplanar(faces, units):
        return plans[order], *merged_planes(faces, np.argsort(order))
    group = _coplanar_groups(faces, plans, units, centres, order)
    sets = np.split(plans[np.argsort(group, kind="stable")], np.cumsum(np.bincount(group))[:-1])
    merged = [one[0] if len(one) == 1 else _without_cracks(shapely.union_all(one)) for one in sets]
    return np.array(merged), *merged_planes(faces, group)


def _any_coplanar(faces: Faces, units: Floats) -> bool:
    """Wherever they lie. In most roofs no two are, which spares the search for neighbours."""
    distances = np.abs(faces.points @ units.T - (units * faces.centres).sum(axis=1))
    is_near = (np.maximum.reduceat(distances, faces.starts) <= 2 * ROUNDING) | (units @ units.T > FOLD - 1e-9)
    return bool(is_near.sum() > is_near.trace())


def _coplanar_groups(faces: Faces, plans: Plans, normals: Floats, centres: Floats, order: Indices) -> Indices:
    """Grows each group from its largest face, so that a curved roof is not chained into one plane."""
    neighbours: list[list[int]] = [[] for _ in plans]
    for face, other in shapely.STRtree(plans).query(plans, predicate="dwithin", distance=ROUNDING).T.tolist():
        neighbours[face].append(other)
    corners = [set(map(tuple, points.tolist())) for points in np.split(faces.points, faces.starts[1:])]
    units, offsets = normals.tolist(), (normals * centres).sum(axis=1).tolist()

    def joins(seed: int, face: int, other: int) -> bool:
        (a, b, c), (x, y, z) = units[seed], units[other]
        shares_edge = len(corners[face] & corners[other]) >= 2
        if shares_edge and a * x + b * y + c * z > FOLD:
            return True
        if any(abs(a * x + b * y + c * z - offsets[seed]) > ROUNDING for x, y, z in corners[other]):
            return False
        # Facets that touch in a point only stay apart.
        return (
            shares_edge
            or _grown(plans[face], ROUNDING).intersection(plans[other]).area > ROUNDING * _SHORTEST_SEAM / 2
        )

    group, count = [-1] * len(plans), 0
    for seed in order.tolist():
        if group[seed] < 0:
            group[seed], frontier = count, [seed]
            for face in frontier:
                for other in neighbours[face]:
                    if group[other] < 0 and joins(seed, face, other):
                        group[other] = count
                        frontier.append(other)
            count += 1
    return np.array(group)


def _visible(plans: Plans, planes: Floats) -> Plans:
    """Each plan, less the parts of it where another facet is higher."""
    if len(plans) == 1:
        return plans
    first, second = shapely.STRtree(plans).query(plans)
    first, second = first[first < second], second[first < second]
    overlaps, pair = shapely.get_parts(shapely.intersection(plans[first], plans[second]), return_index=True)
    covers: dict[int, list[shapely.Geometry]] = {}
    is_real = _is_real(overlaps)
    for overlap, a, b in zip(overlaps[is_real], first[pair[is_real]], second[pair[is_real]], strict=True):
        # Where two edges all but coincide, GEOS can give a whole facet as its overlap with its neighbour.
        if not shapely.intersects(plans[[a, b]], overlap.point_on_surface()).all():
            continue
        b_higher = _where_positive(overlap, planes[b] - planes[a])
        covers.setdefault(a, []).append(b_higher)
        covers.setdefault(b, []).append(overlap.difference(b_higher))
    plans = plans.copy()
    for facet, covered in covers.items():
        plans[facet] = _smoothed(plans[facet].difference(shapely.union_all(covered)), -ROUNDING / 4)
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


def _grown(plan: shapely.Geometry, distance: float) -> shapely.Geometry:
    return shapely.buffer(plan, distance, join_style="mitre", mitre_limit=1000)


def _smoothed(plan: shapely.Geometry, distance: float) -> shapely.Geometry:
    """Growing and shrinking again closes cracks; the reverse cuts hairline necks. Corners stay sharp."""
    smoothed = _grown(_grown(plan, distance), -distance)
    # GEOS can drop a whole part of a nearly degenerate polygon when it buffers.
    return smoothed if abs(smoothed.area - plan.area) <= abs(distance) * plan.length else plan


def _without_cracks(plan: shapely.Geometry) -> shapely.Geometry:
    return plan if plan.geom_type == "Polygon" else _smoothed(plan, ROUNDING)


def _is_real(plans: Plans) -> NDArray[np.bool_]:
    """Not a line, nor a sliver left by rounding."""
    return shapely.area(plans) > ROUNDING / 2 * shapely.length(plans)


def _lifted(polygons: Plans, planes: Floats) -> list[list[Floats]]:
    rings, owner = shapely.get_rings(polygons, return_index=True)
    points, ends = shapely.get_coordinates(rings).tolist(), np.cumsum(shapely.get_num_points(rings)).tolist()
    outlines: list[list[Floats]] = [[] for _ in polygons]
    for index, start, end in zip(owner.tolist(), [0, *ends], ends, strict=False):
        outlines[index].append(np.array(corners_of(points[start : end - 1], ROUNDING / 2)))
    return [
        [np.column_stack((ring, heights_on(plane, ring))) for ring in some if len(ring)]
        for some, plane in zip(outlines, planes, strict=True)
        if len(some[0])
    ]
