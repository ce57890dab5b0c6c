"""Rasters of polygon surfaces, by the rules that hold for primitives.

A pixel on an edge is the hard case, and a common one: hips run through pixels. So every pixel is probed at
eight points close around it. It is outside if any probe is. Else it shows the lowest facet that a probe
finds on top, and of equally high ones, the one that faces the earlier side.
"""

import math
from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.roofs.roof import CANVAS, PIXEL
from roofbench.roofs.surface import Surface

REACH = 3e-5
"""Pixels from a pixel to its probes: more than the rounding in a mesh file, and far below any real detail."""

_FLAT = 1e-5
"""A smaller gradient, or difference of gradients, is rounding too."""

_ANGLES = (np.arange(8) + 0.5) * np.pi / 4  # along no axis or diagonal
_PROBES = REACH * np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))


def draw_surface(surface: Surface, long_side: float) -> tuple[NDArray, NDArray, NDArray]:
    """The fields of a `Raster`, with the surface's long side scaled to run from pixel 0 to `long_side`."""
    rings = [ring for facet in surface.facets for ring in facet.rings]
    points = np.concatenate([np.empty((0, 3)), *rings])
    if len(points):
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        points = (points - (*(low + high) / 2, 0)) * (long_side / ((high - low).max() or 1))
        points[:, :2] += long_side / 2
    # An edge runs from each point to the next of its ring.
    sizes = np.array([len(ring) for ring in rings], np.int64)
    following = np.arange(1, len(points) + 1)
    following[sizes.cumsum() - 1] -= sizes
    first_ring = np.cumsum([0, *(len(facet.rings) for facet in surface.facets)])
    first_edge = np.append(0, sizes).cumsum()[first_ring]
    planes = np.array([_plane(points[first:end]) for first, end in pairwise(first_edge)])
    planes = planes.reshape(-1, 3)
    edges = np.hstack((points[:, :2], points[following, :2]))
    height, plane = _draw(edges, first_edge, planes)
    return height, plane, planes[:, :2]


def _plane(points: NDArray) -> NDArray:
    """(per x, per y, offset), with heights in pixels."""
    middle = points.mean(axis=0)
    gradient = np.linalg.lstsq(points[:, :2] - middle[:2], points[:, 2] - middle[2])[0]
    # A normal's 0 lies midway between two colours, so noise around it would pick either.
    gradient[np.abs(gradient) < _FLAT] = 0
    return np.append(gradient, middle[2] - gradient @ middle[:2])


@njit(cache=True, nogil=True)
def _draw(edges: NDArray, first_edge: NDArray, planes: NDArray) -> tuple[NDArray, NDArray]:
    on_top = np.full((len(_PROBES), CANVAS, CANVAS), -1, np.int32)
    for facet in range(len(planes)):
        for probe in range(len(_PROBES)):
            own_edges = edges[first_edge[facet] : first_edge[facet + 1]]
            _fill(own_edges, planes, facet, _PROBES[probe, 0], _PROBES[probe, 1], on_top[probe])
    height, plane = np.zeros((CANVAS, CANVAS)), np.full((CANVAS, CANVAS), -1, np.int32)
    coplanar = _first_coplanar(planes)
    for row in range(CANVAS):
        for column in range(CANVAS):
            shown = on_top[0, row, column]
            for probe in range(1, len(_PROBES)):
                facet = on_top[probe, row, column]
                if min(facet, shown) < 0:
                    shown = -1
                elif facet != shown and _takes_edge(planes, facet, shown, column, row):
                    shown = facet
            if shown >= 0:
                height[row, column] = _height(planes, shown, column, row) * PIXEL
                plane[row, column] = coplanar[shown]
    return height, plane


@njit(cache=True, nogil=True)
def _fill(edges: NDArray, planes: NDArray, facet: int, dx: float, dy: float, on_top: NDArray) -> None:
    """Paint a facet where it is the highest so far, at the points (column + dx, row + dy). Even-odd rule."""
    crossings = np.zeros((CANVAS, CANVAS + 1), np.bool_)
    top, bottom = CANVAS, 0
    for x0, y0, x1, y1 in edges:
        for row in range(max(math.ceil(min(y0, y1) - dy), 0), min(math.ceil(max(y0, y1) - dy), CANVAS)):
            x = x0 + (row + dy - y0) / (y1 - y0) * (x1 - x0)
            crossings[row, min(max(math.ceil(x - dx), 0), CANVAS)] ^= True
            top, bottom = min(top, row), max(bottom, row + 1)
    for row in range(top, bottom):
        inside = False
        for column in range(CANVAS):
            inside ^= crossings[row, column]
            if inside:
                other, x, y = on_top[row, column], column + dx, row + dy
                if other < 0 or _height(planes, facet, x, y) > _height(planes, other, x, y):
                    on_top[row, column] = facet


@njit(cache=True, nogil=True)
def _takes_edge(planes: NDArray, facet: int, other: int, x: float, y: float) -> bool:
    lead = _height(planes, facet, x, y) - _height(planes, other, x, y)
    crease = abs(planes[facet, 0] - planes[other, 0]) + abs(planes[facet, 1] - planes[other, 1])
    if abs(lead) > REACH * (0.5 + crease):
        return lead < 0
    return _side(planes, facet) < _side(planes, other)


@njit(cache=True, nogil=True)
def _height(planes: NDArray, facet: int, x: float, y: float) -> float:
    return planes[facet, 0] * x + planes[facet, 1] * y + planes[facet, 2]


@njit(cache=True, nogil=True)
def _side(planes: NDArray, facet: int) -> int:
    """The side that the facet slopes down to, most nearly."""
    per_x, per_y = planes[facet, 0], planes[facet, 1]
    return int(per_y < 0) if abs(per_y) >= abs(per_x) else 2 + int(per_x < 0)


@njit(cache=True, nogil=True)
def _first_coplanar(planes: NDArray) -> NDArray:
    first = np.arange(len(planes))
    for facet in range(len(planes)):
        for other in range(facet):
            per_x, per_y = planes[facet, 0] - planes[other, 0], planes[facet, 1] - planes[other, 1]
            if max(abs(per_x), abs(per_y), abs(planes[facet, 2] - planes[other, 2]) / CANVAS) < _FLAT:
                first[facet] = first[other]
                break
    return first
