"""True metres from the coordinates of a map: feet, Mercator, degrees or geocentric.

Over one building every system is linear, so each building gets a frame of its own. Planes stay planes, the
way back is exact, and since no datum is shifted PROJ needs no grid and no network.
"""

import math
import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roofbench.errors import RoofbenchError

Floats = NDArray[np.float64]

TRUE_TO_SCALE = 0.005
"""A grid that stretches lengths by less, as UTM and national grids do, is taken at its word."""

_MARGIN_DEGREES = 3.0
_CODE = re.compile(r"(EPSG|ESRI)(?:\.xml#|[:/](?:[\d.]*[:/])?)(\d+)(?:\+(\d+))?", re.IGNORECASE)
_NAMED = {
    "CRS84": "OGC:CRS84",
    # German surveys have names of their own.
    **{f"ETRS89_UTM{zone}": f"EPSG:258{zone}" for zone in (31, 32, 33)},
    **{f"DE_DHDN_3GK{zone}": f"EPSG:{31464 + zone}" for zone in (2, 3, 4, 5)},
}


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Metres east, north and up from `origin`. Points are rows of two or three coordinates."""

    origin: Floats
    axes: Floats

    def to_metres(self, points: Floats) -> Floats:
        size = points.shape[-1]
        return (points - self.origin[:size]) @ self.axes[:size, :size]

    def from_metres(self, points: Floats) -> Floats:
        size = points.shape[-1]
        return points @ np.linalg.inv(self.axes[:size, :size]) + self.origin[:size]


class ReferenceSystem:
    """Get one from `reference_system`. `code` is such as "EPSG:2263" or "EPSG:25832+7837"."""

    def __init__(self, code: str) -> None:
        import pyproj

        self.code, self._crs = code, pyproj.CRS(code)
        self._flat = (self._crs.sub_crs_list or [self._crs])[0]
        self.is_geographic, self.is_projected = self._flat.is_geographic, self._flat.is_projected
        if not (self.is_geographic or self.is_projected or self._flat.is_geocentric):
            raise pyproj.exceptions.CRSError("it gives no place on the earth")
        first, _, *height = self._crs.axis_info
        self.lists_north_first = first.direction == "north"
        self.unit: float = first.unit_conversion_factor
        """In metres, or in radians if the system is geographic."""
        usual = 1.0 if self.is_geographic else self.unit
        self.height_unit: float = height[0].unit_conversion_factor if height else usual
        self._projection = pyproj.Proj(self._flat) if self.is_projected else None
        self._is_plain = cache(self._is_plain_at)
        self._area = self._flat.area_of_use
        self._geod = self._flat.get_geod() or pyproj.Geod(ellps="WGS84")

    @property
    def horizontal(self) -> "ReferenceSystem":
        """Without the system of heights, if that is a second code."""
        return reference_system(self.code.partition("+")[0])

    @property
    def url(self) -> str:
        """Of `horizontal`, since CityJSON has room for one code."""
        authority, code = self.horizontal.code.split(":")
        return f"https://www.opengis.net/def/crs/{authority}/{'1.3' if authority == 'OGC' else 0}/{code}"

    def covers(self, point: ArrayLike, north_first: bool = False) -> bool:
        """Whether the point lies in the region that the system is meant for."""
        x, y, *_ = _padded(point)
        if not (self.is_geographic or self.is_projected):
            return bool(abs(np.linalg.norm(_padded(point)) * self.unit / self._geod.a - 1) < 0.01)
        longitude, latitude = self._degrees(*((y, x) if north_first else (x, y)))
        west, south, east, north = self._area.bounds if self._area else (-180, -90, 180, 90)
        width = east - west + 360 * (east < west) + 2 * _MARGIN_DEGREES
        return bool(
            abs(longitude) <= 360
            and max(south - _MARGIN_DEGREES, -90) < latitude < min(north + _MARGIN_DEGREES, 90)
            and (longitude - west + _MARGIN_DEGREES) % 360 <= width
        )

    def frame_at(self, point: ArrayLike, north_first: bool = False) -> Frame:
        """Points are longitude or easting first, unless `north_first`. A grid keeps its own north."""
        origin = _padded(point)
        if self.is_projected or self.is_geographic:
            x, y = origin[1::-1] if north_first else origin[:2]
            axes = np.diag([self.unit, self.unit, self.height_unit])
            if self.is_geographic or not self._is_plain(round(x, -3), round(y, -3)):
                axes[:2, :2] = self._stretch(x, y)
            return Frame(origin, axes[[1, 0, 2]] if north_first else axes)
        up = origin / np.array([self._geod.a, self._geod.a, self._geod.b]) ** 2
        east = np.array([-up[1], up[0], 0]) if up[:2].any() else np.array([0.0, 1, 0])
        axes = np.column_stack((east, np.cross(up, east), up))
        return Frame(origin, axes / np.linalg.norm(axes, axis=0) * self.unit)

    def grid_north(self, point: ArrayLike) -> float:
        """The bearing of a grid's y axis at a point, in degrees clockwise from true north."""
        x, y, _ = _padded(point)
        return self._geod.inv(*self._degrees(x, y), *self._degrees(x, y + 1))[0] if self.is_projected else 0.0

    def _is_plain_at(self, x: float, y: float) -> bool:
        """Whether a grid's unit says all: it is true to scale there, or the point is off its map."""
        plain = np.eye(2) * self.unit
        return (
            not self.covers((x, y)) or np.abs(self._stretch(x, y) - plain).max() < TRUE_TO_SCALE * self.unit
        )

    def _degrees(self, x: float, y: float) -> tuple[float, float]:
        if self._projection is None:
            return math.degrees(x * self.unit), math.degrees(y * self.unit)
        return self._projection(x, y, inverse=True)

    def _stretch(self, x: float, y: float) -> Floats:
        """Metres east and north for a unit of x, and for a unit of y."""
        step = (1e-7 if self.is_geographic else 1.0) / self.unit
        here, rows = self._degrees(x, y), []
        for there in (self._degrees(x + step, y), self._degrees(x, y + step)):
            bearing, _, metres = self._geod.inv(*here, *there)
            rows.append(metres / step * np.array([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))]))
        if not np.isfinite(rows).all():
            raise RoofbenchError(f"({x:g}, {y:g}) is no place in {self.code}")
        if self.is_geographic:
            return np.diag(np.diag(rows))
        turn, lengths, _ = np.linalg.svd(rows)
        return (turn * lengths @ turn.T) * (1, np.sign(np.linalg.det(rows)))  # a few grids are mirror images


@cache
def reference_system(name: str) -> ReferenceSystem:
    """From a code, URN or URL. Only codes are passed on to PROJ, whose own syntax can name files."""
    from pyproj.exceptions import ProjError

    found = _CODE.findall(name)
    numbers = [number for _, *some in found for number in some if number]
    named = (code for word, code in _NAMED.items() if word in name.upper())
    codes = [f"{found[0][0].upper()}:{'+'.join(numbers[:count])}" for count in (2, 1)] if found else named
    for code in codes:  # heights of an unknown kind still leave the map
        try:
            return ReferenceSystem(code)
        except ProjError:
            continue
    raise RoofbenchError(f"the reference system {name[:80]!r} is unknown; expected a code such as EPSG:25832")


def _padded(point: ArrayLike) -> Floats:
    return np.append(np.asarray(point, dtype=float), 0.0)[:3]
