"""Buildings from a mesh file: stood upright, and with the objects of one house put together."""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from roofbench.data.importing.building import BROKEN, Building, Rejected, degrees_error, is_in_degrees
from roofbench.data.importing.faces import BrokenBuildingError, Faces, Indices
from roofbench.data.importing.planes import is_sloped
from roofbench.data.importing.read.archives import Member
from roofbench.data.importing.read.mesh_files import read_objects
from roofbench.data.importing.read.up_axis import find_up, upright

_TOUCHING = 0.05
_APART = 1.0


def read_mesh(member: Member, scale: float, up: str | None, split: bool) -> Iterator[Building | Rejected]:
    """With `split`, a file of one object is taken for a street, in which what stands apart is a building."""
    stem, place = member.name.stem, member.place
    try:
        objects = read_objects(member)
        if not objects:
            raise BrokenBuildingError("it has no faces: it is empty, truncated or a point cloud")
    except BrokenBuildingError as error:
        yield Rejected(stem, place, BROKEN, str(error))
        return
    names, parts = [], []
    for name, vertices, faces in objects:
        try:
            parts.append(Faces.of_indices(vertices, faces))
            names.append(name or stem)
        except BrokenBuildingError as error:
            yield Rejected(name or stem, place, BROKEN, str(error))
    if not parts:
        return
    if all(is_in_degrees(part.points) for part in parts):
        raise degrees_error(place)
    up = up or find_up(parts if len(parts) == 1 or max(map(len, parts)) > 2 else [Faces.joined(parts)])
    parts = [upright(part, up, scale) for part in parts]

    houses: dict[int, list[int]] = {}
    for index, house in enumerate(_house_of_object(parts)):
        houses.setdefault(house, []).append(index)
    if len(houses) > 1 or len(parts) < len(objects):
        for indices in houses.values():
            yield Building(names[indices[0]], place, Faces.joined([parts[index] for index in indices]))
        return
    whole = Faces.joined(parts)
    pieces = _pieces(whole) if split else [whole]
    for number, piece in enumerate(pieces, start=1):
        yield Building(f"{stem}-{number}" if len(pieces) > 1 else stem, place, piece)


def _components(count: int, first: Indices, second: Indices) -> Indices:
    links = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _house_of_object(parts: list[Faces]) -> Indices:
    """Objects that overlap from above are one house, and so are loose faces and walls with what they touch.

    Neighbours in a terrace only touch. Samples saved on top of each other cover most of each other.
    """
    if len(parts) == 1:
        return np.zeros(1, dtype=np.intp)
    plans = np.array([shapely.union_all(part.plans()) for part in parts])
    areas, ridged = shapely.area(plans), np.array([_has_ridge(part) for part in parts])
    is_loose = (areas < _TOUCHING) | np.array([_is_one_plane(part) for part in parts])
    for index in np.flatnonzero(areas < _TOUCHING).tolist():
        plans[index] = shapely.multipoints(parts[index].points[:, :2])
    tree, links = shapely.STRtree(plans), []
    for index, plan in enumerate(plans):
        near = tree.query(plan, predicate="dwithin", distance=_TOUCHING)
        near = near[near > index]
        shared = shapely.area(shapely.intersection(plan, plans[near]))
        if (ridged[index] & ridged[near] & (shared > 0.5 * np.maximum(areas[index], areas[near]))).any():
            return np.arange(len(parts))
        overlaps = shared > 0.05 * np.minimum(areas[index], areas[near])
        links += [(index, other) for other in near[overlaps | is_loose[index] | is_loose[near]]]
    return _components(len(parts), *np.array(links, dtype=np.intp).reshape(-1, 2).T)


def _has_ridge(faces: Faces) -> bool:
    normals = faces.normals()
    downhill = normals[is_sloped(normals), :2]
    return bool(np.linalg.norm(downhill.sum(axis=0)) < 0.7 * np.linalg.norm(downhill, axis=1).sum())


def _is_one_plane(faces: Faces) -> bool:
    normals = faces.normals()
    return bool(np.linalg.norm(normals.sum(axis=0)) > 0.999 * np.linalg.norm(normals, axis=1).sum())


def _pieces(faces: Faces) -> list[Faces]:
    outlines = shapely.convex_hull(shapely.multipoints(faces.points[:, :2], indices=faces.face_of_point))
    near = shapely.STRtree(outlines).query(outlines, predicate="dwithin", distance=_APART)
    return faces.grouped(_components(len(faces), *near))
