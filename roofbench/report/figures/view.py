"""What an orthographic camera sees of a house, as flat polygons with the hidden parts cut away."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.roofs.mesh import Face, Kind, Solid
from roofbench.roofs.roof import WALL_HEIGHT

Floats = NDArray[np.float64]

AZIMUTH, ELEVATION = 32.0, 46.0
"""Degrees: the camera stands off the roof's bottom side, towards its right, and looks down."""

_HAIR = 1e-6
"""In units of the house's size."""


class Patch(NamedTuple):
    """The visible part of one plane of a house."""

    kind: Kind
    area: shapely.Geometry
    light: float
    """The cosine between its normal and the sun."""


class View(NamedTuple):
    """On the page x runs right and y runs up, and the house is about 1 across."""

    patches: list[Patch]
    shadow: shapely.Geometry


def camera(azimuth: float = AZIMUTH, elevation: float = ELEVATION) -> Floats:
    """Rows: the page's right, the page's up, and the way to the camera, in a roof's frame."""
    sin, cos = math.sin(math.radians(azimuth)), math.cos(math.radians(azimuth))
    rise, run = math.sin(math.radians(elevation)), math.cos(math.radians(elevation))
    return np.array([(cos, -sin, 0), (-rise * sin, -rise * cos, run), (run * sin, run * cos, rise)])


def view_of(solid: Solid, azimuth: float = AZIMUTH, elevation: float = ELEVATION) -> View:
    if not solid.faces:
        return View([], shapely.Polygon())
    low = np.append(solid.vertices[:, :2].min(axis=0), -WALL_HEIGHT)
    points = (solid.vertices - low) / (solid.vertices - low).max()
    axes, sun = camera(azimuth, elevation), camera(azimuth - 68, 50)[2]
    normals = np.array([_normal(points[face.rings[0]]) for face in solid.faces])
    offsets = np.einsum("ij,ij->i", normals, points[[face.rings[0][0] for face in solid.faces]])

    # A gable is several walls in one plane, and should show no line between them.
    planes = defaultdict(list)
    for index in np.flatnonzero(normals @ axes[2] > _HAIR):
        planes[tuple(np.rint(np.append(normals[index], offsets[index]) * 4999))].append(index)
    page = points @ axes[:2].T
    areas = np.array([_merged([solid.faces[index] for index in own], page) for own in planes.values()])
    firsts = [own[0] for own in planes.values()]
    visible = _unhidden(areas, normals[firsts] @ axes.T, offsets[firsts])
    patches = [
        Patch(solid.faces[first].kind, area, float(normals[first] @ sun))
        for first, area in zip(firsts, visible, strict=True)
        if not area.is_empty
    ]
    on_the_ground = (points - points[:, 2:] * sun / sun[2]) @ axes[:2].T
    sunlit = [solid.faces[index] for index in np.flatnonzero(normals @ sun > _HAIR)]
    return View(patches, _merged(sunlit, on_the_ground))


def _normal(ring: Floats) -> Floats:
    moments = (ring - ring[0]).T @ np.roll(ring - ring[0], -1, axis=0)
    normal = (moments - moments.T)[[1, 2, 0], [2, 0, 1]]
    return normal / (np.linalg.norm(normal) or 1)


def _merged(faces: list[Face], page: Floats) -> shapely.Geometry:
    polygons = [
        shapely.Polygon(page[face.rings[0]], [page[hole] for hole in face.rings[1:]]) for face in faces
    ]
    valid = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
    return valid[0] if len(valid) == 1 else shapely.union_all(valid)


def _unhidden(areas: np.ndarray, normals: Floats, offsets: Floats) -> np.ndarray:
    """Each area less what lies before it. `normals` are in the camera's axes.

    No order of painting is right for every house, but faces never cross, so in each connected piece of an
    overlap one point tells which is nearer.
    """
    pairs = shapely.STRtree(areas).query(areas, predicate="intersects")
    pairs = pairs[:, pairs[0] < pairs[1]]
    pieces, pair = shapely.get_parts(shapely.intersection(*areas[pairs]), return_index=True)
    is_overlap = shapely.area(pieces) > _HAIR / 10 * shapely.length(pieces)
    pieces, pairs = pieces[is_overlap], pairs[:, pair[is_overlap]]
    inside = shapely.get_coordinates(shapely.point_on_surface(pieces))
    nearness = (offsets[pairs] - (normals[pairs, :2] * inside).sum(axis=2)) / normals[pairs, 2]
    behind = np.where(nearness[0] < nearness[1], *pairs)
    # Grown a hair, or a sliver left along a hidden edge would be drawn as a line.
    covers = shapely.buffer(pieces, _HAIR, cap_style="square", join_style="mitre")
    visible = areas.copy()
    for index, cover in zip(behind, covers, strict=True):
        visible[index] = shapely.difference(visible[index], cover)
    return visible
