"""A dense mesh as a few large polygons, found along shared edges so that the cost follows the faces."""

import math

import numpy as np
import shapely

from roofbench.data.importing.faces import BrokenBuildingError, Faces, Floats, Indices
from roofbench.data.importing.planes import FOLD, ROUNDING, heights_on, is_wall, merged_planes

DENSE = 500
MAX_FACETS = 10_000


def coarsened(faces: Faces) -> tuple[Faces, float]:
    """And the warp that this flattens away. Faces that are few come back as they are. None may be a wall."""
    if len(faces) <= DENSE:
        return faces, 0.0
    corners, owner = faces.corner_numbers(), faces.face_of_point
    ends = np.sort((corners, corners[faces.following_index]), axis=0)
    edges = ends[0] * (corners.max() + 1) + ends[1]
    order = np.argsort(edges, kind="stable")
    is_shared = np.diff(edges[order]) == 0
    one, other = order[:-1][is_shared], order[1:][is_shared]
    region, tolerance = _regions(faces, owner[one], owner[other])
    if region.max() >= MAX_FACETS:
        raise BrokenBuildingError(
            f"it is too rough: its faces lie in {region.max() + 1:,} planes, and the limit is {MAX_FACETS:,}"
        )
    is_outline, is_inner = np.ones(len(edges), dtype=bool), region[owner[one]] == region[owner[other]]
    is_outline[one[is_inner]] = is_outline[other[is_inner]] = False
    planes, warp = merged_planes(faces, region)
    plans = shapely.simplify(_plans(faces, region, is_outline), tolerance)
    polygons, index = shapely.get_parts(plans, return_index=True)
    lifted = [
        [np.column_stack((ring, heights_on(plane, ring))) for ring in _rings(polygon, tolerance)]
        for polygon, plane in zip(polygons, planes[index], strict=True)
        if polygon.area > 0
    ]
    merged = Faces.of_rings(lifted)
    return merged.only(~is_wall(merged.normals)), warp


def _regions(faces: Faces, first: Indices, second: Indices) -> tuple[Indices, float]:
    """Grows each region within a tolerance of its plane, which follows the noise between neighbours."""
    normals, centres = faces.normals, faces.centres
    areas = np.linalg.norm(normals, axis=1)
    units = normals / areas[:, None]
    steps = np.abs(((centres[second] - centres[first]) * units[first]).sum(axis=1))
    # The lower quartile is noise even where most edges are true folds, as on tiles.
    tolerance = max(ROUNDING, 20 * float(np.quantile(steps, 0.25))) if len(steps) else ROUNDING
    tolerance = min(tolerance, max(ROUNDING, 0.004 * np.ptp(faces.points, axis=0).max()))
    neighbours: list[list[int]] = [[] for _ in areas]
    for face, other in zip(first.tolist(), second.tolist(), strict=True):
        neighbours[face].append(other)
        neighbours[other].append(face)
    points, starts, facing = faces.points.tolist(), [*faces.starts.tolist(), None], units.tolist()
    moments = np.column_stack((normals, centres * areas[:, None], areas))
    region, count = [-1] * len(faces), 0

    def grow(members: list[int], rim: list[int], most: int) -> list[int]:
        """Adds faces on the members' present plane. Returns those members that may have more beside them."""
        *normal, x, y, z, area = moments[members].sum(axis=0).tolist()
        a, b, c = (one / math.hypot(*normal) for one in normal)
        offset, unfinished = (a * x + b * y + c * z) / area, set()
        for face in rim:
            for other in neighbours[face]:
                if region[other] >= 0:
                    continue
                x, y, z = facing[other]
                corners = points[starts[other] : starts[other + 1]]
                if len(members) < most and (
                    a * x + b * y + c * z > FOLD
                    or all(abs(a * x + b * y + c * z - offset) <= tolerance for x, y, z in corners)
                ):
                    region[other] = count
                    members.append(other)
                    rim.append(other)
                else:
                    unfinished.add(face)
        return sorted(unfinished)

    for seed in np.argsort(-areas, kind="stable").tolist():
        if region[seed] < 0:
            region[seed], members, rim, size = count, [seed], [seed], 0
            # One small face gives a poor plane, so the plane is found again each time the region doubles.
            while len(members) > 1.05 * size:
                size = len(members)
                rim = grow(members, rim, 2 * size + 8)
            count += 1
    return np.array(region), tolerance


def _plans(faces: Faces, region: Indices, is_outline: np.ndarray) -> np.ndarray:
    """Each region from the edges of its outline, or from all its faces where they overlap."""
    owner = region[faces.face_of_point][is_outline]
    segments = np.stack((faces.points, faces.following), axis=1)[is_outline, :, :2]
    order, outlines = np.argsort(owner, kind="stable"), np.full(region.max() + 1, shapely.LineString())
    shapely.multilinestrings(shapely.linestrings(segments[order]), indices=owner[order], out=outlines)
    plans = shapely.build_area(shapely.union_all(outlines[:, None], axis=1))
    areas = np.bincount(region, faces.normals[:, 2])
    if len(overlapping := np.flatnonzero(np.abs(shapely.area(plans) - areas) > 0.05 * areas)):
        members = faces.grouped(region)
        plans[overlapping] = [shapely.union_all(members[index].plans()) for index in overlapping]
    return plans


def _rings(polygon: shapely.Polygon, tolerance: float) -> list[Floats]:
    """Without the pinholes that noise leaves."""
    holes = [ring for ring in polygon.interiors if shapely.Polygon(ring).area > tolerance * ring.length]
    return [shapely.get_coordinates(ring)[:-1] for ring in (polygon.exterior, *holes)]
