"""A shape seen from above at 64x64, scaled to fill the canvas: what RMMD and FID are measured on.

Pixel (row, column) is the point y = row, x = column. Heights are metres above the eaves, after scaling.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from roofbench.roofs.roof import CANVAS, COPLANAR_TOLERANCE, HEIGHT_TIE, PIXEL, Roof
from roofbench.roofs.surface import Recovered, Shape, Surface
from roofbench.roofs.surface_raster import draw_surface

LONG_SIDE = 63.5
"""Pixels that the bounding box's long side is scaled to. It then runs from 0 to this."""

EDGE = 1e-6
"""A pixel is inside a primitive when it is more than this from every side."""

_UPHILL = np.array([(0.0, 1.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0)])  # (x, y) by side


class Raster(NamedTuple):
    height: NDArray[np.float64]
    """(64, 64), 0 outside."""
    plane: NDArray[np.int32]
    """(64, 64), the visible facet's row in `gradients`, shared by coplanar facets; -1 outside."""
    gradients: NDArray[np.float64]
    """(planes, 2), the rise per metre along x and y."""


def rasterise(shape: Shape) -> Raster:
    if isinstance(shape, Roof):
        return Raster(*_draw_primitives(*_sides_and_pitches(shape)))
    surface = as_rasterised(shape)
    height, plane, gradients = draw_surface(surface, LONG_SIDE)
    if isinstance(surface, Recovered):
        _fill_cracks(height, plane)
        _fill_cracks(height.T, plane.T)
    return Raster(height, plane, gradients)


def as_rasterised[AnyShape: Roof | Surface](shape: AnyShape) -> AnyShape | Recovered:
    """A mesh is drawn as it is if primitives could have made it, and otherwise without its noise."""
    if not isinstance(shape, Surface) or isinstance(shape, Recovered):
        return shape
    from roofbench.roofs.recovery import is_square, recovered

    return shape if is_square(shape) else recovered(shape)


def normal_image(shape: Shape) -> NDArray[np.uint8]:
    """(64, 64, 3): the unit normal (x, y, up) mapped from -1..1 to 0..255, on white."""
    raster = rasterise(shape)
    normals = np.column_stack((-raster.gradients, np.ones(len(raster.gradients))))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    colours = np.round(255 * (normals + 1) / 2)
    return np.vstack((colours, (255, 255, 255))).astype(np.uint8)[raster.plane]


def _fill_cracks(height: NDArray[np.float64], plane: NDArray[np.int32]) -> None:
    """An empty pixel between two of the roof, in one column, takes after the upper one."""
    rows, columns = np.nonzero((plane[1:-1] < 0) & (plane[:-2] >= 0) & (plane[2:] >= 0))
    plane[rows + 1, columns] = plane[rows, columns]
    height[rows + 1, columns] = (height[rows, columns] + height[rows + 2, columns]) / 2


def _sides_and_pitches(roof: Roof) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Two (primitives, 4) arrays: sides in pixels, and pitches in degrees with 0 at a gable's ends."""
    scaled = roof.centred(LONG_SIDE * PIXEL / 2, LONG_SIDE * PIXEL / roof.long_side)
    sides = np.array([primitive.sides for primitive in scaled.primitives]) / PIXEL
    pitches = np.array([[pitch or 0.0 for pitch in primitive.pitches] for primitive in roof.primitives])
    return sides, pitches


@njit(cache=True, nogil=True)
def _draw_primitives(sides: NDArray, pitches: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    height = np.zeros((CANVAS, CANVAS))
    plane = np.full((CANVAS, CANVAS), -1, np.int32)  # 4 * primitive + side
    gradients = np.zeros((sides.size, 2))
    slopes, planes = np.empty(4), np.empty(4, np.int32)
    for primitive in range(len(sides)):
        for side in range(4):
            slopes[side] = math.tan(math.radians(pitches[primitive, side]))
            planes[side] = 4 * _first_coplanar(sides, pitches, primitive, side) + side
            for axis in range(2):
                gradients[4 * primitive + side, axis] = slopes[side] * _UPHILL[side, axis]
        top, bottom, left, right = sides[primitive]
        for row in range(math.floor(top + EDGE) + 1, math.ceil(bottom - EDGE)):
            for column in range(math.floor(left + EDGE) + 1, math.ceil(right - EDGE)):
                lowest, lowest_side = np.inf, 0
                for side, run in enumerate((row - top, bottom - row, column - left, right - column)):
                    rise = slopes[side] * run * PIXEL
                    if slopes[side] > 0 and rise < lowest - HEIGHT_TIE:
                        lowest, lowest_side = rise, side
                lead, shown = lowest - height[row, column], plane[row, column]
                if shown < 0 or lead > HEIGHT_TIE or (lead >= -HEIGHT_TIE and lowest_side < shown % 4):
                    height[row, column], plane[row, column] = lowest, planes[lowest_side]
    return height, plane, gradients


@njit(cache=True, nogil=True)
def _first_coplanar(sides: NDArray, pitches: NDArray, primitive: int, side: int) -> int:
    for other in range(primitive):
        if (
            abs(sides[other, side] - sides[primitive, side]) <= COPLANAR_TOLERANCE
            and abs(pitches[other, side] - pitches[primitive, side]) <= COPLANAR_TOLERANCE
        ):
            return other
    return primitive
