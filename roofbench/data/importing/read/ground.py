"""Which faces are roof, where the file does not say: not walls, nor the floor, a lawn or a window sill."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from roofbench.data.importing.faces import BrokenBuildingError, Faces
from roofbench.data.importing.planes import FLAT_DEGREES, is_sloped, is_wall
from roofbench.data.importing.read.touching import joined_at_corners

HEADROOM = 1.8
"""Metres. Nothing lower than this above the ground is a roof."""

_STEEPEST_GROUND = math.tan(math.radians(20))
_LEDGE = 0.3 / HEADROOM

Mask = NDArray[np.bool_]


class Found(NamedTuple):
    """`ground` is the height at which the house stands, if the faces show it."""

    is_roof: Mask
    ground: float | None = None


class _Sheets:
    """The faces that are not walls, in sets that hang together. Areas are as seen from above."""

    def __init__(self, faces: Faces) -> None:
        normals, of_face = faces.normals, joined_at_corners(faces)
        self.faces, self.of_face, self.face_areas = faces, of_face, normals[:, 2]
        self.area = np.bincount(of_face, self.face_areas)
        self.level = np.bincount(of_face, self.face_areas * faces.centres[:, 2]) / self.area
        low, high = np.full((len(self.area), 3), np.inf), np.full((len(self.area), 3), -np.inf)
        np.minimum.at(low, of_face[faces.face_of_point], faces.points)
        np.maximum.at(high, of_face[faces.face_of_point], faces.points)
        self.low, self.high, self.width = low[:, 2], high[:, 2], self.area / np.hypot(*(high - low).T[:2])
        slope = np.bincount(of_face, np.hypot(*normals.T[:2])) / self.area
        tilt = np.hypot(*(np.bincount(of_face, one) for one in normals.T[:2])) / self.area
        self.is_flat = slope < math.tan(math.radians(FLAT_DEGREES))
        # A hillside falls one way; a low-pitched roof falls two.
        self.is_gentle = self.is_flat | ((slope < _STEEPEST_GROUND) & (tilt > 0.7 * slope))

    def eaves_of(self, some: Mask) -> float:
        return float(np.quantile(self.low[some], 0.5, weights=self.area[some], method="inverted_cdf"))

    def under(self, lower: Mask, upper: Mask) -> Mask:
        """Those of the lower sheets that pass under most of the upper ones."""
        probes = np.flatnonzero(upper[self.of_face])
        probes = probes[:: len(probes) // 64 + 1]
        tree = shapely.STRtree(shapely.points(self.faces.centres[probes, :2]))
        face, probe = tree.query(self.faces.only(lower[self.of_face]).plans(), predicate="intersects")
        sheet, probe = np.unique((self.of_face[lower[self.of_face]][face], probe), axis=1)
        weights = self.face_areas[probes]
        return np.bincount(sheet, weights[probe], len(lower)) > 0.5 * weights.sum()


def find_roof(faces: Faces) -> Found:
    normals = faces.normals
    if is_sloped(normals).all():
        return Found(np.ones(len(faces), dtype=bool))
    walls = is_wall(normals)
    if walls.all():
        raise BrokenBuildingError("it has only walls, or faces of no area")
    sheets, heights = _Sheets(faces.only(~walls)), faces.points[:, 2]
    lows, highs = (one.reduceat(heights, faces.starts)[walls] for one in (np.minimum, np.maximum))
    lengths = np.linalg.norm(normals[walls], axis=1) / np.maximum(highs - lows, 1e-12)

    def wall_length(bottom: float, top: float) -> float:
        """Its mean between two heights."""
        return lengths @ (highs.clip(bottom, top) - lows.clip(bottom, top)) / max(top - bottom, 1e-12)

    bottom, top = heights.min(), heights.max()
    # In units other than metres, the headroom follows the height.
    is_oversized = 100 < top - bottom < np.ptp(faces.points[:, :2], axis=0).max()
    headroom = min(0.3 * (top - bottom), 0.15 * (top - bottom) if is_oversized else HEADROOM)

    # A basement reaches below the lawn, which unlike a flat roof has no walls under its rim.
    widest = np.argmax(sheets.area * sheets.is_gentle)
    level, area = sheets.level[widest], sheets.area[widest]
    above = sheets.area[sheets.low > level + headroom].sum()
    if sheets.is_gentle[widest] and 0 < 2 * above < area and wall_length(bottom, level) < 3 * area**0.5:
        bottom = level
    is_ground = sheets.is_gentle & (sheets.low < bottom + headroom)
    if is_ground.all():
        if top - sheets.high.max() > min(HEADROOM, 0.15 * sheets.area.sum() ** 0.5):
            raise BrokenBuildingError("it has only walls and a floor")
        return Found(~walls)

    area, eaves = sheets.area[~is_ground].sum(), sheets.eaves_of(~is_ground)
    floors = is_ground & (sheets.area > 0.5 * sheets.area[is_ground].max(initial=0))
    ground = sheets.level[floors].max(initial=bottom)
    # What stands on a flat roof is small and tall beside it, as a house on its lawn is not.
    squat = (2 if sheets.is_flat[~is_ground].all() else 0.5) * (top - ground) ** 2
    if area < min(0.1 * sheets.area[is_ground].sum(), squat):
        return Found(~walls)
    has_walls = (
        eaves - ground > headroom / 2
        and wall_length(ground, eaves) > 2 * sheets.area[~is_ground].max() ** 0.5
    )
    if has_walls:
        is_ground |= _ledges(sheets, ~is_ground, eaves, _LEDGE * headroom)
    elif is_ground.any():
        is_ground = sheets.under(is_ground, ~is_ground)
    is_roof = ~walls
    is_roof[~walls] = ~is_ground[sheets.of_face]
    return Found(is_roof, float(ground) if has_walls or is_ground.any() else None)


def _ledges(sheets: _Sheets, among: Mask, eaves: float, width: float) -> Mask:
    """The tops of doors, sills, gutters and fences."""
    is_wide = among & (sheets.width > width)
    if sheets.area[is_wide].sum() < 0.5 * sheets.area[among].sum():
        return np.zeros_like(among)
    return ~is_wide & (sheets.high < np.where(sheets.is_flat, sheets.high[is_wide].max(), eaves))
