"""Which faces and objects belong together, in time that grows with their number and not with its square."""

import numpy as np
import shapely

from roofbench.data.importing.faces import Faces, Indices
from roofbench.data.importing.planes import is_sloped, is_wall
from roofbench.data.importing.read.dense import coarsened

LOW = 0.15
"""What reaches under this share of a house's height is a path, step or terrace beside it."""

_TOUCHING = 0.05
_APART = 1.0
_FITTING = 0.03
"""An object with less than this share of the plan of one that it touches is its door, window or chimney."""


def components(count: int, first: Indices, second: Indices) -> Indices:
    """Numbered in the order of their first members. On a house, SciPy's set-up alone takes longer."""
    root = np.arange(count)
    while (root[first] != root[second]).any():
        a, b = root[first], root[second]
        np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
        while (root[root] != root).any():
            root = root[root]
    return (np.cumsum(root == np.arange(count)) - 1)[root]


def joined_at_corners(faces: Faces) -> Indices:
    """A number for each face, shared by those that hang together."""
    corners = faces.corner_numbers()
    nodes = len(faces) + int(corners.max()) + 1
    return components(nodes, faces.face_of_point, len(faces) + corners)[: len(faces)]


def pieces_of(faces: Faces) -> list[Faces]:
    """What stands apart, seen from above."""
    # Corners in one small cell are near enough, which settles all of a dense mesh at once.
    cluster = joined_at_corners(faces.moved(np.floor(faces.points / (0.7 * _APART)) * (1, 1, 0)))
    if not cluster.any():
        return [faces]
    owner = cluster[faces.face_of_point]
    order, firsts = np.argsort(owner, kind="stable"), np.unique(owner, return_index=True)[1]
    edges = shapely.linestrings(np.stack((faces.points, faces.following), axis=1)[order, :, :2])
    wires = shapely.multilinestrings(edges, indices=owner[order])
    near = shapely.STRtree(wires).query(wires, predicate="dwithin", distance=_APART)
    face, inside = shapely.STRtree(shapely.points(faces.points[firsts, :2])).query(
        faces.plans(), "intersects"
    )
    return faces.grouped(components(len(wires), *np.hstack((near, (cluster[face], inside))))[cluster])


def houses_of(parts: list[Faces]) -> list[list[int]]:
    """Objects that overlap from above are one house, and so are loose faces and walls with what they touch.

    Neighbours in a terrace only touch. Samples saved on top of each other cover most of each other.
    """
    if len(parts) == 1:
        return [[0]]
    plans = np.array([_plan(part) for part in parts])
    areas, ridged = shapely.area(plans), np.array([_has_ridge(part) for part in parts])
    lows, highs = np.array([(part.points[:, 2].min(), part.points[:, 2].max()) for part in parts]).T
    heights = highs - lows
    is_thin = areas < min(_TOUCHING, _FITTING * areas.max()) + 1e-12
    is_loose = is_thin | np.array([_is_one_plane(part) for part in parts])
    for index in np.flatnonzero(is_thin).tolist():
        plans[index] = shapely.multipoints(parts[index].points[:, :2])
    tree, links, usual_area = shapely.STRtree(plans), [], np.median(areas)
    for index, plan in enumerate(plans):
        near = tree.query(plan, predicate="dwithin", distance=_TOUCHING)
        near = near[near > index]
        shared = shapely.area(shapely.intersection(plan, plans[near]))
        smaller, larger = np.minimum(areas[index], areas[near]), np.maximum(areas[index], areas[near])
        # A roof covers the body of its house too, but starts higher, and has small objects for company.
        is_level = np.abs(lows[near] - lows[index]) < 0.2 * heights[index]
        is_twin = ridged[index] & ridged[near] & is_level & (shared > 0.5 * larger)
        if is_twin.any() and usual_area > 0.1 * areas[index]:
            return [[index] for index in range(len(parts))]
        is_paving = (highs[near] - lows[index] < LOW * heights[index]) | (
            highs[index] - lows[near] < LOW * heights[near]
        )
        is_part = (
            is_paving
            | (shared > 0.05 * smaller)
            | (smaller < _FITTING * larger)
            | is_loose[index]
            | is_loose[near]
        )
        links += [(index, other) for other in near[is_part]]
    houses: dict[int, list[int]] = {}
    for index, house in enumerate(components(len(parts), *np.array(links, dtype=np.intp).reshape(-1, 2).T)):
        houses.setdefault(house, []).append(index)
    return list(houses.values())


def _plan(faces: Faces) -> shapely.Geometry:
    shows = ~is_wall(faces.normals)
    return shapely.union_all(coarsened(faces.only(shows))[0].plans()) if shows.any() else shapely.Polygon()


def _has_ridge(faces: Faces) -> bool:
    normals = faces.normals
    downhill = normals[is_sloped(normals), :2]
    return bool(np.linalg.norm(downhill.sum(axis=0)) < 0.7 * np.linalg.norm(downhill, axis=1).sum())


def _is_one_plane(faces: Faces) -> bool:
    normals = faces.normals
    return bool(np.linalg.norm(normals.sum(axis=0)) > 0.999 * np.linalg.norm(normals, axis=1).sum())
