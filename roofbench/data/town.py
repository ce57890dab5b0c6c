"""Houses on their sites: how high they stand, in which coordinates, and what is known of each facet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from roofbench.data.export_formats import House
from roofbench.data.reference_systems import ReferenceSystem, reference_system
from roofbench.data.sites import STOREY, Site
from roofbench.footprints.footprint import Floats
from roofbench.roofs.mesh import Face, Solid, solid_of
from roofbench.roofs.roof import WALL_HEIGHT
from roofbench.roofs.surface import Surface

LOWEST_WALL = 2.0
_ZONE_REACH = 6.0  # degrees from a UTM zone's middle, within which it stretches by under 0.6%


@dataclass(frozen=True)
class Placing:
    """Systems are given by their codes, and None is plain metres."""

    source: str | None
    target: str | None
    """For a city model. A mesh can name no system, and is in metres."""
    anchor: tuple[float, float] | None = None
    """For a mesh: the place whose scale it takes and, if that is in degrees, which is its origin."""

    @classmethod
    def of(
        cls, system: ReferenceSystem | None, places: Sequence[tuple[float, float]], is_city: bool
    ) -> "Placing":
        """A city model in degrees goes to its UTM zone, unless it spreads too far for one."""
        inside = (place for place in places if system and system.covers(place))
        if system is None or (first := next(inside, None)) is None:
            return cls(system.code if system else None, None)
        if not is_city:
            return cls(system.code, None, first)
        if system.is_geographic:
            degrees = np.degrees(np.array(places) * system.unit)
            longitudes, latitudes = degrees[(abs(degrees) <= (360, 90)).all(axis=1)].T
            zone = int((np.median(longitudes) + 180) // 6)
            if abs(longitudes - (6 * zone - 177)).max() < _ZONE_REACH and abs(latitudes).max() < 84:
                return cls(system.code, f"EPSG:{(32601 if np.median(latitudes) >= 0 else 32701) + zone % 60}")
        return cls(system.code, system.code)

    def placed(self, site: Site, metres: Floats) -> Floats:
        """From metres east, north and up of the site's origin."""
        if self.anchor:
            is_grid = reference_system(self.source).is_projected
            frame = _frame(self.source, self.anchor)
            return metres + frame.to_metres(site.frame.origin) + is_grid * frame.origin @ frame.axes
        points = site.frame.from_metres(metres)
        if self.target != self.source:
            points[:, 0], points[:, 1] = _transformer(self.source, self.target).transform(*points[:, :2].T)
            points[:, 2] = metres[:, 2]
        return points


@cache
def _frame(code: str, place: tuple[float, float]) -> Any:
    return reference_system(code).frame_at(place)


@cache
def _transformer(source: str, target: str) -> Any:
    import pyproj

    return pyproj.Transformer.from_crs(source, target, always_xy=True)


def house_on(
    site: Site,
    name: str,
    roofs: Sequence[Surface],
    placing: Placing,
    attributes: dict[str, Any],
    is_tiling: bool,
) -> House:
    """One roof for each of the site's footprints, on walls that reach the ground at 0."""
    vertices: list[Floats] = []
    faces: list[Face] = []
    facets = []
    north = reference_system(placing.source).grid_north(site.frame.origin) if placing.source else 0.0
    for roof in roofs:
        solid, first = solid_of(roof, is_tiling), sum(map(len, vertices))
        tops = [face for face in solid.faces if face.kind == "roof"]
        normals = _normals(solid.vertices.tolist(), tops)
        largest = tops[max(range(len(tops)), key=lambda index: normals[index][2])]
        heights = solid.vertices[:, 2]
        wall, scale = _standing(site, heights[largest.rings[0]].min(), heights.max())
        points = solid.vertices * (1, -1, scale)
        points[:, 2] = np.where(heights == -WALL_HEIGHT, 0, points[:, 2] + wall)
        vertices.append(points)
        faces += (
            [Face(kind, [[first + one for one in ring] for ring in rings]) for kind, rings, _ in solid.faces]
            if first
            else solid.faces
        )
        facets += [_facet(x * scale, -y * scale, up, north) for x, y, up in normals]
    metres = np.concatenate(vertices)
    solid = Solid(site.footprints[0].id, metres * (1, -1, 1) - (0, 0, WALL_HEIGHT), tuple(faces))
    return House(name, solid, placing.placed(site, metres), attributes, facets)


def _standing(site: Site, eaves: float, top: float) -> tuple[float, float]:
    """The height of the lowest wall, and a factor that flattens a roof too tall for its building."""
    if site.height is None:
        return max((site.eaves or STOREY) - eaves, LOWEST_WALL), 1.0
    wall = max(site.height - top, min(LOWEST_WALL, site.height / 2))
    return wall, (site.height - wall) / top if top > 1e-4 else 1.0


def _normals(points: list[list[float]], faces: Sequence[Face]) -> list[tuple[float, float, float]]:
    """Each as long as its face's area."""
    normals = []
    for face in faces:
        x = y = up = 0.0
        for ring in face.rings:
            ax, ay, az = points[ring[-1]]
            for vertex in ring:
                bx, by, bz = points[vertex]
                x, y, up = x + (ay - by) * (az + bz), y + (az - bz) * (ax + bx), up + (ax - bx) * (ay + by)
                ax, ay, az = bx, by, bz
        normals.append((x / 2, y / 2, up / 2))
    return normals


def _facet(east: float, north: float, up: float, grid_north: float) -> dict[str, float | None]:
    """The azimuth is the way that the facet faces, clockwise from true north. A flat facet has none."""
    tilt = round(math.degrees(math.atan2(math.hypot(east, north), up)), 2)
    azimuth = round(math.degrees(math.atan2(east, north)) + grid_north, 2) % 360
    area = round(math.hypot(east, north, up), 3)
    return {"tilt": tilt, "azimuth": round(azimuth, 2) if tilt else None, "area": area}
